"""Kernels that move rows of floats along edges. The transpose of each is one of the others."""

from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._multilinear import MultilinearKernel
from jaxgraph._primitive import Shape, Shapes


@MultilinearKernel
def edge_sums(operands: Shapes, *, rows: int, count: bool = False, **_: Any) -> Shapes:
    """For each receiver, the sum of `weights[e] * values[senders[e]]`, and perhaps their count."""
    values = operands["values"]
    counts = dict(counts=Shape((rows,), values.dtype)) if count else {}
    return dict(counts, result=Shape((rows, values.shape[1]), values.dtype))


@MultilinearKernel
def _edge_dots(operands: Shapes, **_: Any) -> Shapes:
    """For each edge, `values[sender] @ others[receiver]`."""
    return dict(result=Shape(operands["senders"].shape, operands["values"].dtype))


@MultilinearKernel
def gather_rows(operands: Shapes, **_: Any) -> Shapes:
    """`values[ids]`, with zeros for padding."""
    values = operands["values"]
    return dict(result=Shape((*operands["ids"].shape, values.shape[1]), values.dtype))


def _send(
    values: Any, weights: Any, senders: Any, receivers: Any, like: Any, **options: Any
) -> Any:
    operands = dict(values=values, senders=senders, receivers=receivers, weights=weights)
    options.update(rows=like.shape[-2], count=False)
    return edge_sums(operands=operands, **options)["result"]


@edge_sums.transpose("values")
def _sums_to_values(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    backwards = given["receivers"], given["senders"]
    return _send(cotangent, given.get("weights"), *backwards, given["values"], **options)


@edge_sums.transpose("weights")
def _sums_to_weights(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    return _edge_dots(operands=dict(given, others=cotangent, weights=None), **options)["result"]


@_edge_dots.transpose("values")
def _dots_to_values(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    backwards = given["receivers"], given["senders"]
    return _send(given["others"], cotangent, *backwards, given["values"], **options)


@_edge_dots.transpose("others")
def _dots_to_others(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    forwards = given["senders"], given["receivers"]
    return _send(given["values"], cotangent, *forwards, given["others"], **options)


@gather_rows.transpose("values")
def _rows_to_values(cotangent: Any, given: Shapes, **options: Any) -> jax.Array:
    ids = given["ids"]
    options.update(sender_name="positions", receiver_name="ids")
    return _send(cotangent, None, positions(ids), ids, given["values"], **options)


def positions(ids: Any) -> jax.Array:
    """0, 1, 2, ..., batched as `ids` is: a shared operand keeps XLA from splitting a batch."""
    return 0 * ids + jnp.arange(ids.shape[-1], dtype=ids.dtype)
