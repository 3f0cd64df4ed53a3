"""Sets of ids, as lists and as masks."""

import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._arguments import ArrayLike, as_ids, as_size, require_fit
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Selection


def unique(ids: ArrayLike, num_ids: int, *, check: bool = True) -> tuple[Selection, jax.Array]:
    """Lists the distinct ids, in order of first appearance.

    Args:
      ids: ids in `[0, num_ids)`, or `num_ids` for padding, of any shape.
      num_ids: the size of their id space.
      check: whether any other id raises, or counts as padding and gives a false `ok`.

    Returns:
      A selection of `ids.size` slots, and each id's place in it, or `ids.size` for padding.
    """
    op = "unique"
    ids, size = as_ids(op, "ids", ids, ndim=None), as_size(op, "num_ids", num_ids)
    require_fit(op, "num_ids", size, ids.dtype)
    return distinct(ids, op=op, argument="ids", size=size, check=check)


@functools.partial(jax.jit, static_argnames=("op", "argument", "size", "check"))
def distinct(ids: Any, *, op: str, **options: Any) -> tuple[Selection, jax.Array]:
    out = _unique_ids(op, dict(ids=ids), **options)
    return Selection(out["indices"], out["count"], out["status"]), out["inverse"]


def marked(
    op: str, argument: str, ids: Any, size: int, status: Any, check: bool
) -> tuple[jax.Array, jax.Array]:
    """The mask of `size` slots that is true at `ids`, and a status that follows on `status`."""
    out = _mark_ids(op, dict(ids=ids, status=status), argument=argument, size=size, check=check)
    return out["mask"], out["status"]


def renumbered(op: str, mask: jax.Array, slots: int, dtype: Any) -> tuple[jax.Array, jax.Array]:
    """The true ids in `slots` slots, which must suffice, and the slot of each id."""
    out = _list_marked(op, dict(mask=mask), slots=slots, dtype=dtype.name, check=False)
    return out["ids"], out["places"]


def own_ids(node_mask: Any, dtype: Any) -> Any:
    """Each slot's own id, or padding where a mask is false."""
    return jax.tree.map(lambda m: jnp.where(m, jnp.arange(len(m), dtype=dtype), len(m)), node_mask)


@Kernel
def _unique_ids(operands: Shapes, **_: Any) -> Shapes:
    ids = operands["ids"]
    return dict(indices=Shape((ids.size,), ids.dtype), count=Shape((), ids.dtype), inverse=ids)


@Kernel
def _mark_ids(operands: Shapes, *, size: int, **_: Any) -> Shapes:
    return dict(mask=Shape((size,), bool))


@Kernel
def _list_marked(operands: Shapes, *, slots: int, dtype: str, **_: Any) -> Shapes:
    return dict(ids=Shape((slots,), dtype), places=Shape(operands["mask"].shape, dtype))
