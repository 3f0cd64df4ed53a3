"""Adjacencies with a table, built once, for finding a row's edges by time or by weight."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._adjacency import Adjacency, as_adjacency, edge_id_type, row_operands
from jaxgraph._arguments import (
    ArrayLike,
    as_array,
    as_floats,
    as_ids,
    as_weights,
    invalid,
    require_per_edge,
)
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._status import pytree


@pytree
class WithAdjacency:
    """A table over the rows of an adjacency, whose status it shares."""

    adjacency: Adjacency

    @property
    def ok(self) -> jax.Array:
        """False if this table, or what it was made from, was cut or had bad input."""
        return self.adjacency.ok


@pytree
class TemporalAdjacency(WithAdjacency):
    """An adjacency whose rows are in order of (time, edge id). `index_by_time` builds it.

    Attributes:
      times: the time of each entry of `adjacency.indices`.
    """

    times: jax.Array


@pytree
class WeightedAdjacency(WithAdjacency):
    """An adjacency with the running sums of its rows' weights. `index_by_weight` builds it.

    Attributes:
      weights: by edge id.
      thresholds: for each entry of `adjacency.indices`, the share of its row's weight up to and
        including it, out of `2**32 - 1`.
    """

    weights: jax.Array
    thresholds: jax.Array


def index_by_time(
    adjacency: Adjacency, times: ArrayLike, *, check: bool = True
) -> TemporalAdjacency:
    """Orders each row by time, for the neighbor samplers' `times`. Costs O(edges).

    Args:
      adjacency: `graph.incoming()`.
      times: `[max_edges]` integers or floats, by edge id.
      check: whether a time that is NaN raises, or gives a false `ok` and an edge that is never
        drawn.
    """
    op = "index_by_time"
    adjacency, times = as_adjacency(op, adjacency), as_times(op, "times", times)
    require_per_edge(op, "times", times, (adjacency.max_edges,))
    out = _order_rows(adjacency, times, check=check)
    arrays = {name: out[name] for name in ("indices", "edge_ids", "status")}
    return TemporalAdjacency(dataclasses.replace(adjacency, **arrays, sorted=False), out["times"])


def index_by_weight(
    adjacency: Adjacency, weights: ArrayLike, *, check: bool = True
) -> WeightedAdjacency:
    """Sums each row's weights, so that a weighted draw costs O(log degree). Costs O(edges).

    Args:
      adjacency: `graph.outgoing()` for `random_walk`, or `graph.incoming()` for the samplers.
      weights: `[max_edges]`, by edge id; finite, and zero or more.
      check: whether any other weight raises, or counts as zero and gives a false `ok`.
    """
    return weighted("index_by_weight", adjacency, weights, check)


def weighted(op: str, adjacency: Any, weights: ArrayLike, check: bool) -> WeightedAdjacency:
    adjacency = as_adjacency(op, adjacency)
    weights = jnp.asarray(as_weights(op, as_array(weights), adjacency.max_edges))
    out = _sum_rows(adjacency, weights, op=op, check=check)
    adjacency = dataclasses.replace(adjacency, status=out["status"])
    return WeightedAdjacency(adjacency, weights, out["thresholds"])


def require_thresholds(op: str, index: WeightedAdjacency) -> None:
    require_table(op, as_adjacency(op, index.adjacency), index.thresholds, np.uint32)


def as_times(op: str, name: str, values: ArrayLike) -> Any:
    """Integers or floats of 32 or 64 bits. Times that JAX would narrow beyond use are refused."""
    times = as_array(values)
    if times.dtype.kind in "mM":
        raise invalid(
            op, f"{name} has dtype {times.dtype}; give the time since a start, as numbers"
        )
    integral = jnp.issubdtype(times.dtype, np.integer)
    if not isinstance(times, jax.Array) and not jax.config.read("jax_enable_x64"):
        with np.errstate(over="ignore"):
            narrow = times.astype(np.int32 if integral else np.float32)
        lost = times[(narrow != times) & (np.abs(times) >= 2**24)]
        if lost.size:
            raise invalid(
                op,
                f"{name} holds {lost[0]}, which {narrow.dtype} cannot hold; subtract the earliest "
                "time, use a coarser unit, or enable jax_enable_x64",
            )
    return as_ids(op, name, times, ndim=None) if integral else as_floats(op, name, times)


def is_integral(times: Any) -> bool:
    return times is not None and bool(jnp.issubdtype(times.dtype, np.integer))


def require_table(op: str, adjacency: Adjacency, table: jax.Array, dtype: Any = None) -> None:
    if table.shape != adjacency.indices.shape or (dtype is not None and table.dtype != dtype):
        raise invalid(op, "the table does not fit its adjacency; build it again")


@functools.partial(jax.jit, static_argnames="check")
def _order_rows(adjacency: Adjacency, times: Any, *, check: bool) -> dict[str, Any]:
    operands, sizes = row_operands(adjacency)
    return _index_by_time(
        "index_by_time",
        dict(operands, times=times),
        integral=is_integral(times),
        edge_id_type=edge_id_type(adjacency).name,
        check=check,
        **sizes,
    )


@functools.partial(jax.jit, static_argnames=("op", "check"))
def _sum_rows(adjacency: Adjacency, weights: Any, *, op: str, check: bool) -> dict[str, Any]:
    operands, sizes = row_operands(adjacency)
    return _index_by_weight(op, dict(operands, weights=weights), check=check, **sizes)


@Kernel
def _index_by_time(operands: Shapes, *, edge_id_type: str, **_: Any) -> Shapes:
    indices = operands["indices"]
    return dict(
        indices=indices,
        edge_ids=Shape(indices.shape, edge_id_type),
        times=Shape(indices.shape, operands["times"].dtype),
    )


@Kernel
def _index_by_weight(operands: Shapes, **_: Any) -> Shapes:
    return dict(thresholds=Shape(operands["indices"].shape, np.uint32))
