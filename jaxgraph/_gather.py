"""Indexing that knows about padding."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from jaxgraph._arguments import ArrayLike, as_ids, as_size, as_values, invalid, wrong_type
from jaxgraph._batches import over_batch
from jaxgraph._linear_kernels import gather_rows
from jaxgraph._require import checked_ids


def gather(
    values: ArrayLike,
    ids: ArrayLike,
    *,
    fill: ArrayLike | None = None,
    batch_dims: int = 0,
    check: bool = True,
) -> jax.Array:
    """Returns `values[ids]`, with `fill` for padding, where plain indexing gives the last row.

    Args:
      values: `[*batch, N, ...]`.
      ids: `[*batch, ...]`, in `[0, N)`, or `N` for padding.
      fill: 0 by default. Integer values need it given, since 0 is a real id or label.
      batch_dims: how many leading axes `values` and `ids` share: 1 for a batch of clouds and the
        indices found in it.
      check: whether any other id raises, or counts as padding.

    Returns:
      An array of shape `ids.shape + values.shape[batch_dims + 1:]`, differentiable in `values`.
    """
    op = "gather"
    if hasattr(ids, "indices") and hasattr(ids, "count"):
        raise wrong_type(op, f"ids is a whole {type(ids).__name__}; pass its .indices")
    values, ids = as_values(op, "values", values), as_ids(op, "ids", ids, ndim=None)
    rank = as_size(op, "batch_dims", batch_dims)
    if values.ndim <= rank or values.shape[:rank] != ids.shape[:rank]:
        raise invalid(
            op,
            f"values has shape {values.shape} and ids {ids.shape}; they must share {rank} leading "
            "axes, and values needs one more to index",
        )
    if fill is None and jnp.issubdtype(values.dtype, jnp.integer):
        raise invalid(op, "values are integers, where 0 is a real id; pass fill= for the padding")
    if fill is not None:
        fill = _as_fill(op, fill, values.dtype)
    return _gather(values, ids, fill, batch_dims=rank, check=check)


def _as_fill(op: str, given: ArrayLike, dtype: Any) -> Any:
    """Refuses a fill that integers or booleans would turn into another, perhaps real, value."""
    fill = as_values(op, "fill", given)
    if jnp.issubdtype(dtype, jnp.inexact):
        return fill
    if isinstance(fill, jax.Array):
        exact = not jnp.issubdtype(fill.dtype, jnp.inexact)
    else:
        with np.errstate(invalid="ignore"):
            exact = np.array_equal(fill.astype(dtype), fill)
    if not exact:
        raise invalid(op, f"fill is {given}, which {dtype} values cannot hold; convert them first")
    return fill


def take(values: jax.Array, ids: jax.Array, fill: Any = 0) -> jax.Array:
    """`values[ids]` along the first axis, with `fill` for every id that is out of range."""
    fill = jnp.asarray(fill, values.dtype)
    if not len(values):
        return jnp.broadcast_to(fill, ids.shape + values.shape[1:])
    rows = (
        jnp.asarray(values)
        .at[ids]
        .get(mode="clip", wrap_negative_indices=False, out_sharding=_rows_sharding(values, ids))
    )
    return jnp.where(_is_real(ids, len(values), rows.ndim), rows, fill)


def _is_real(ids: jax.Array, size: int, ndim: int) -> jax.Array:
    return ((ids >= 0) & (ids < size)).reshape(ids.shape + (1,) * (ndim - ids.ndim))


@jax.custom_jvp
def _refill(rows: jax.Array, real: jax.Array, fill: jax.Array) -> jax.Array:
    return jnp.where(real, rows, fill)


@_refill.defjvp
def _refill_jvp(primals: Any, tangents: Any) -> Any:
    """Padded rows have no tangent already, and masking them again would copy the gradient."""
    return _refill(*primals), tangents[0] + jnp.where(primals[1], 0, tangents[2])


def _rows_sharding(values: jax.Array, ids: jax.Array) -> NamedSharding | None:
    """On an explicit mesh, JAX has to be told that rows go where their ids are."""
    of_values, of_ids = jax.typeof(values).sharding, jax.typeof(ids).sharding
    if not of_ids.mesh.explicit_axes:
        return None
    return NamedSharding(of_ids.mesh, PartitionSpec(*of_ids.spec, *of_values.spec[1:]))


@functools.partial(jax.jit, static_argnames=("batch_dims", "check"))
def _gather(values: Any, ids: Any, fill: Any, *, batch_dims: int, check: bool) -> jax.Array:
    if _suits_the_kernel(values, ids, batch_dims):
        flat = values.reshape(*values.shape[: batch_dims + 1], -1)
        operands = dict(values=flat, ids=ids.reshape(*ids.shape[:batch_dims], -1))
        rows = gather_rows("gather", operands, batch_rank=batch_dims, check=check)["result"]
        rows = rows.reshape(ids.shape + values.shape[batch_dims + 1 :])
        if fill is None:
            return rows
        real = _is_real(ids, values.shape[batch_dims], rows.ndim)
        return _refill(rows, real, jnp.broadcast_to(jnp.asarray(fill, rows.dtype), rows.shape))
    if check:
        ids, _ = checked_ids("gather", "ids", ids, values.shape[batch_dims], True, batch_dims)
    lookup = functools.partial(take, fill=0 if fill is None else fill)
    return over_batch(lookup, batch_dims)(values, ids)


def _suits_the_kernel(values: Any, ids: Any, batch_dims: int) -> bool:
    """XLA is as fast on narrow rows, and only XLA can leave a table or its ids split up."""
    meshes = [jax.typeof(array).sharding.mesh for array in (values, ids)]
    return (
        values.dtype in (jnp.float32, jnp.float64)
        and math.prod(values.shape[batch_dims + 1 :]) >= 16
        and 0 not in values.shape + ids.shape
        and not any(mesh.size > 1 and (mesh.auto_axes or mesh.explicit_axes) for mesh in meshes)
    )
