"""What neighbor searches return."""

import jax

from jaxgraph._results import packed_mask
from jaxgraph._status import Checked, pytree


@pytree
class Neighbors(Checked):
    """Up to k points for each query, packed to the front of its row.

    Attributes:
      indices: `[..., Q, k]`, padded with the number of points.
      distances: `[..., Q, k]`, not squared, and padded with infinity.
      count: `[..., Q]`, how many are real.
    """

    indices: jax.Array
    distances: jax.Array
    count: jax.Array
    status: jax.Array

    @property
    def mask(self) -> jax.Array:
        """`[..., Q, k]`, true for the real neighbors."""
        return packed_mask(self.indices, self.count)
