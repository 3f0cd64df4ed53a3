"""Kernels that move rows of numbers along edges. The transpose of each is one of the others."""

from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._multilinear import MultilinearKernel
from jaxgraph._primitive import Shape, Shapes

_LEAST_HALF_WIDTH = 16  # As in lib/ops/messages.h.
_OTHER_END = dict(
    senders="receivers",
    receivers="senders",
    sender_gates="receiver_gates",
    receiver_gates="sender_gates",
)


def reduced_shape(operands: Shapes, rows: int) -> Shape:
    """Half precision is read as it is, and reduced in float32."""
    values = operands["values"]
    dtype = jnp.float32 if values.dtype.itemsize == 2 else values.dtype
    return Shape((rows, values.shape[1]), dtype)


def readable(values: Any, dtype: Any) -> Any:
    """`values` in a type from which the kernels reduce to `dtype`."""
    is_half = values.dtype in (jnp.bfloat16, jnp.float16)
    if is_half and dtype == jnp.float32 and values.shape[-1] >= _LEAST_HALF_WIDTH:
        return values
    return values.astype(dtype)


@MultilinearKernel
def edge_sums(operands: Shapes, *, rows: int, **_: Any) -> Shapes:
    """For each receiver, the sum of `weights[e] * values[senders[e]]`.

    With gates, which have a row for each sender or for each receiver, a feature passes along an
    edge only if its gate holds that edge's id.
    """
    return dict(result=reduced_shape(operands, rows))


@MultilinearKernel
def _edge_dots(operands: Shapes, **_: Any) -> Shapes:
    """For each edge, `values[sender] @ others[receiver]`, over the features that gates let pass."""
    return dict(result=Shape(operands["senders"].shape, operands["values"].dtype))


@MultilinearKernel
def gather_rows(operands: Shapes, **_: Any) -> Shapes:
    """`values[ids]`, with zeros for padding."""
    values = operands["values"]
    return dict(result=Shape((*operands["ids"].shape, values.shape[1]), values.dtype))


def _forwards(given: Shapes) -> Shapes:
    return {name: given[name] for name in _OTHER_END if name in given}


def _backwards(given: Shapes) -> Shapes:
    return {_OTHER_END[name]: array for name, array in _forwards(given).items()}


def _send(values: Any, weights: Any, edges: Shapes, like: Any, **options: Any) -> Any:
    options.update(rows=like.shape[-2])
    return edge_sums(operands=dict(edges, values=values, weights=weights), **options)["result"]


@edge_sums.transpose("values")
def _sums_to_values(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    return _send(cotangent, given.get("weights"), _backwards(given), given["values"], **options)


@edge_sums.transpose("weights")
def _sums_to_weights(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    values = given["values"].astype(cotangent.dtype)
    operands = dict(_forwards(given), values=values, others=cotangent)
    return _edge_dots(operands=operands, **options)["result"]


@_edge_dots.transpose("values")
def _dots_to_values(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    return _send(given["others"], cotangent, _backwards(given), given["values"], **options)


@_edge_dots.transpose("others")
def _dots_to_others(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    return _send(given["values"], cotangent, _forwards(given), given["others"], **options)


@gather_rows.transpose("values")
def _rows_to_values(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    edges = dict(senders=positions(given["ids"]), receivers=given["ids"])
    options.update(sender_name="positions", receiver_name="ids", integral=False)
    return _send(cotangent, None, edges, given["values"], **options)


def positions(ids: Any) -> jax.Array:
    """0, 1, 2, ..., batched as `ids` is: a shared operand keeps XLA from splitting a batch."""
    return 0 * ids + jnp.arange(ids.shape[-1], dtype=ids.dtype)
