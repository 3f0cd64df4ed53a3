"""Each receiver's sum or maximum of `weights[e] * values[senders[e]]`, with its derivatives."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from jaxgraph._arguments import require_fit
from jaxgraph._gather import checked_ids, take
from jaxgraph._linear_kernels import edge_sums
from jaxgraph._primitive import Kernel, Shape, Shapes


class Reduction(NamedTuple):
    """What is static about a reduction into `rows` receivers. The names are for messages."""

    op: str
    rows: int
    check: bool
    sender_name: str = "senders"
    receiver_name: str = "receivers"


def reduce_floats(
    reduction: Reduction, reduce: str, values: Any, senders: Any, receivers: Any, weights: Any
) -> jax.Array:
    """`values` is `[N, F]`, of float32 or float64, and `weights` is of the same type or None."""
    if reduce == "max":
        require_fit(reduction.op, "the number of edges", len(senders), _winner_type(values))
        return _maxima(reduction, values, senders, receivers, weights)[0]
    operands = dict(values=values, senders=senders, receivers=receivers, weights=weights)
    out = edge_sums(operands=operands, count=reduce == "mean", **reduction._asdict())
    if reduce == "sum":
        return out["result"]
    return out["result"] / jnp.maximum(out["counts"], 1)[:, None]


def reduce_integers(
    reduction: Reduction, reduce: str, values: Any, senders: Any, receivers: Any
) -> jax.Array:
    """The sum or the maximum, exact where floats would round."""
    op, rows, check, sender_name, receiver_name = reduction
    senders, _ = checked_ids(op, sender_name, senders, len(values), check)
    receivers, _ = checked_ids(op, receiver_name, receivers, rows, check)
    receivers = jnp.where(senders < len(values), receivers, rows)
    messages = take(values, senders)
    if reduce == "sum":
        return jax.ops.segment_sum(messages.astype(values.sum().dtype), receivers, rows)
    reached = jnp.zeros(rows, bool).at[receivers].set(True, mode="drop")
    maxima = jax.ops.segment_max(messages, receivers, rows)
    return jnp.where(reached[:, None], maxima, jnp.zeros_like(maxima))


def _winner_type(values: Any) -> str:
    return f"int{8 * values.dtype.itemsize}"


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _maxima(reduction: Reduction, values: Any, senders: Any, receivers: Any, weights: Any) -> Any:
    operands = dict(values=values, senders=senders, receivers=receivers, weights=weights)
    out = _edge_maxima(operands=operands, **reduction._asdict())
    return out["result"], out["winners"]


@_maxima.defjvp
def _maxima_jvp(reduction: Reduction, primals: Any, tangents: Any) -> Any:
    values, senders, _, weights = primals
    maxima, winners = _maxima(reduction, *primals)

    def winning_messages(values: Any, weights: Any) -> jax.Array:
        messages = jax.vmap(take, 1, 1)(values, take(senders, winners, len(values)))
        return messages if weights is None else messages * take(weights, winners)

    _, tangent = jax.jvp(winning_messages, (values, weights), (tangents[0], tangents[3]))
    return (maxima, winners), (tangent, jnp.zeros_like(winners, jax.dtypes.float0))


@Kernel
def _edge_maxima(operands: Shapes, *, rows: int, **_: Any) -> Shapes:
    values = operands["values"]
    shape = rows, values.shape[1]
    return dict(result=Shape(shape, values.dtype), winners=Shape(shape, _winner_type(values)))
