"""Each receiver's sum, mean or maximum of `weights[e] * values[senders[e]]`, with derivatives."""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jax.custom_derivatives import SymbolicZero

from jaxgraph._arguments import require_fit
from jaxgraph._linear_kernels import edge_sums, reduced_shape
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
    """`values` is `[N, F]` and `readable`. `weights` is of the result's type, or None."""
    if reduce == "sum":
        return _call(edge_sums, reduction, values, senders, receivers, weights)["result"]
    return _mean_or_max(reduction, reduce, values, senders, receivers, weights)[0]


def reduce_integers(
    reduction: Reduction, reduce: str, values: Any, senders: Any, receivers: Any
) -> jax.Array:
    """The sum or the maximum, exact where floats would round."""
    dtype = values.sum().dtype if reduce == "sum" else values.dtype
    wide = dtype if dtype.itemsize >= 4 else jnp.dtype(jnp.int32)
    if reduce == "sum":
        return _call(edge_sums, reduction, values.astype(wide), senders, receivers, None)["result"]
    # The kernel compares signed integers, which order as unsigned ones do with the top bit flipped.
    flip = wide.type(jnp.iinfo(wide).max // 2 + 1 if wide.kind == "u" else 0)
    out = _call(_edge_maxima, reduction, values.astype(wide) ^ flip, senders, receivers, None)
    maxima = out["result"]
    if flip:
        maxima = jnp.where(out["winners"] < len(senders), maxima ^ flip, maxima)
    return maxima.astype(dtype)


def _call(
    kernel: Kernel,
    reduction: Reduction,
    values: Any,
    senders: Any,
    receivers: Any,
    weights: Any,
    **gates: Any,
) -> dict[str, Any]:
    operands = dict(gates, values=values, senders=senders, receivers=receivers, weights=weights)
    kind = dict(bfloat16=values.dtype == jnp.bfloat16, integral=values.dtype.kind in "iu")
    return kernel(operands=operands, **kind, **reduction._asdict())


@functools.partial(jax.custom_jvp, nondiff_argnums=(0, 1))
def _mean_or_max(reduction: Reduction, reduce: str, *operands: Any) -> Any:
    """Also returns what the derivative needs: each row's count, or each feature's winning edge."""
    out = _call(_edge_means if reduce == "mean" else _edge_maxima, reduction, *operands)
    return out["result"], out["counts" if reduce == "mean" else "winners"]


@functools.partial(_mean_or_max.defjvp, symbolic_zeros=True)
def _mean_or_max_jvp(reduction: Reduction, reduce: str, primals: Any, tangents: Any) -> Any:
    values, senders, receivers, weights = primals
    result, note = _mean_or_max(reduction, reduce, *primals)

    def sums(values: Any, weights: Any) -> jax.Array:
        gates = dict(receiver_gates=note) if reduce == "max" else {}
        values = values.astype(result.dtype) if gates else values
        unchecked = reduction._replace(check=False)
        return _call(edge_sums, unchecked, values, senders, receivers, weights, **gates)["result"]

    pairs = (tangents[0], weights), (values, tangents[3])
    terms = [
        sums(*pair)
        for pair, tangent in zip(pairs, (tangents[0], tangents[3]), strict=True)
        if not isinstance(tangent, SymbolicZero | None)
    ]
    tangent = sum(terms[1:], terms[0]) if terms else jnp.zeros_like(result)
    if reduce == "mean":
        tangent /= jnp.maximum(note, 1)[:, None]
    return (result, note), (tangent, SymbolicZero(jax.typeof(note).to_tangent_aval()))


@Kernel
def _edge_means(operands: Shapes, *, rows: int, **_: Any) -> Shapes:
    result = reduced_shape(operands, rows)
    return dict(result=result, counts=Shape((rows,), result.dtype))


@Kernel
def _edge_maxima(operands: Shapes, *, op: str, rows: int, **_: Any) -> Shapes:
    result = reduced_shape(operands, rows)
    edge_type = jnp.int64 if result.dtype.itemsize == 8 else jnp.int32
    require_fit(op, "the number of edges", operands["senders"].shape[0], edge_type)
    return dict(result=result, winners=Shape(result.shape, edge_type))
