"""A grouping of nodes or points."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._arguments import (
    ArrayLike,
    as_ids,
    as_size,
    require_fit,
    wrong_type,
)
from jaxgraph._require import checked_ids
from jaxgraph._status import Checked, pytree


@pytree
class Clusters(Checked):
    """A grouping of N nodes or points.

    Attributes:
      labels: `[N]`, each one's cluster, or `max_clusters` if it has none.
      count: the number of clusters, also when that exceeds `max_clusters`.
      members: `[max_clusters]`, the lowest id with each label, or N for a label not in use.
    """

    labels: jax.Array
    count: jax.Array
    members: jax.Array
    status: jax.Array

    @staticmethod
    def from_labels(labels: ArrayLike, max_clusters: int, *, check: bool = True) -> "Clusters":
        """Wraps a grouping of your own, such as k-means' or METIS's, for `pool` and `coarsen`.

        Args:
          labels: `[N]`, in `[0, max_clusters)`, or `max_clusters` for none. They are kept as given.
          max_clusters: the size of their id space.
          check: whether any other label raises, or counts as none and gives a false `ok`.
        """
        op = "Clusters.from_labels"
        labels, size = as_ids(op, "labels", labels), as_size(op, "max_clusters", max_clusters)
        require_fit(op, "max_clusters", size, labels.dtype)
        require_fit(op, "the number of labels", len(labels), labels.dtype)
        return _from_labels(labels, size=size, check=check)

    @property
    def max_clusters(self) -> int:
        return self.members.shape[-1]

    @property
    def mask(self) -> jax.Array:
        """`[max_clusters]`, true for the labels in use."""
        return self.members < self.labels.shape[-1]


def require_clusters(op: str, clusters: Any) -> None:
    if not isinstance(clusters, Clusters):
        kind = type(clusters).__name__
        raise wrong_type(op, f"clusters must be a Clusters, not {kind}; use Clusters.from_labels")


@functools.partial(jax.jit, static_argnames=("size", "check"))
def _from_labels(labels: Any, *, size: int, check: bool) -> Clusters:
    labels, status = checked_ids("Clusters.from_labels", "labels", labels, size, check)
    ids = jnp.arange(len(labels), dtype=labels.dtype)
    members = jnp.full(size, len(labels), labels.dtype).at[labels].min(ids, mode="drop")
    return Clusters(labels, (members < len(labels)).sum(dtype=labels.dtype), members, status)
