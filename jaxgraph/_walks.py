"""Random walks."""

import functools
import math
from typing import Any

import jax
import numpy as np

from jaxgraph._adjacency import Adjacency, as_adjacency, edge_id_type, row_operands
from jaxgraph._arguments import (
    ArrayLike,
    as_array,
    as_floats,
    as_ids,
    as_size,
    invalid,
    key_words,
    require_fit,
    require_key,
    wrong_type,
)
from jaxgraph._eager import checked_once
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import packed_mask
from jaxgraph._row_indexes import WeightedAdjacency, require_thresholds, weighted
from jaxgraph._status import Checked, pytree


@pytree
class Walks(Checked):
    """Random walks, padded after a dead end.

    Attributes:
      nodes: `[S, length + 1]`, beginning with the starts.
      edge_ids: `[S, length]`, the edge of each step. A restart has none, so it holds padding.
      count: `[S]`, how many nodes each walk visited.
    """

    nodes: jax.Array
    edge_ids: jax.Array
    count: jax.Array
    status: jax.Array

    @property
    def mask(self) -> jax.Array:
        """`[S, length + 1]`, true for the nodes visited."""
        return packed_mask(self.nodes, self.count)


def random_walk(
    key: jax.Array,
    adjacency: Adjacency | WeightedAdjacency,
    starts: ArrayLike,
    length: int,
    *,
    p: ArrayLike = 1.0,
    q: ArrayLike = 1.0,
    weights: ArrayLike | None = None,
    restart: ArrayLike = 0.0,
    check: bool = True,
) -> Walks:
    """Walks along an adjacency's rows. A walk ends at a node that has no edge to take.

    Args:
      key: a random key.
      adjacency: `graph.outgoing()`, or for weighted steps `index_by_weight` of it.
      starts: `[S]` node ids. They may repeat, and may be padding.
      length: the number of steps.
      p, q: node2vec's parameters, which are positive. After the first step, an edge's weight is
        scaled by `1 / p` if it returns to the previous node, by 1 if it ends in that node's row,
        and by `1 / q` otherwise.
      weights: one for each edge id. The call then runs `index_by_weight`, which costs O(edges); to
        walk more than once, run that yourself.
      restart: the chance, at each step, of jumping back to the start. The step after that counts
        as a first step.
      check: whether a bad id, weight or parameter raises, or gives a false `ok`.
    """
    given = ("p", p, 1), ("q", q, 1), ("restart", restart, 0)
    parameters = {name: _as_parameter(name, value, usual) for name, value, usual in given}
    return _checked_walk(key, adjacency, starts, weights, parameters, length, check)


@checked_once
def _checked_walk(
    key: Any, adjacency: Any, starts: Any, weights: Any, parameters: Any, length: int, check: bool
) -> Walks:
    op = "random_walk"
    require_key(op, key)
    if weights is not None:
        if isinstance(adjacency, WeightedAdjacency):
            raise invalid(op, "the adjacency has its own weights; leave weights= out")
        adjacency = weighted(op, adjacency, weights, check)
    operands: dict[str, Any] = {}
    if isinstance(adjacency, WeightedAdjacency):
        require_thresholds(op, adjacency)
        operands.update(weights=adjacency.weights, thresholds=adjacency.thresholds)
        adjacency = adjacency.adjacency
    if as_adjacency(op, adjacency).bipartite:
        raise invalid(op, "adjacency is bipartite; number both sides in one range to walk on it")
    length = as_size(op, "length", length)
    require_fit(op, "length + 1", length + 1, adjacency.indices.dtype)
    operands.update(parameters, starts=as_ids(op, "starts", starts))
    return _walk(key, adjacency, operands, length=length, check=check)


def _as_parameter(name: str, value: ArrayLike, usual: int) -> Any:
    """A JAX float, or the two words of a number's float64, which JAX would otherwise narrow.

    The `usual` value is None, and costs no transfer.
    """
    if type(value) is float and value == usual:
        return None
    op, number = "random_walk", as_array(value)
    if number.ndim:
        raise invalid(op, f"{name} has shape {number.shape}; give one number, or use jax.vmap")
    if isinstance(number, jax.Array):
        return as_floats(op, name, number)
    if number.dtype.kind not in "biuf":
        raise wrong_type(op, f"{name} is {value!r}; it must be a number")
    if name == "restart" and not 0 <= float(number) <= 1:
        raise invalid(op, f"restart is {value}; it must be in [0, 1]")
    if name != "restart" and not 0 < float(number) < math.inf:
        raise invalid(op, f"{name} is {value}; it must be positive and finite")
    return np.array([number], np.float64).view(np.int32)


@functools.partial(jax.jit, static_argnames=("length", "check"))
def _walk(key: Any, adjacency: Adjacency, more: Any, *, length: int, check: bool) -> Walks:
    op = "random_walk"
    operands, sizes = row_operands(adjacency)
    out = _random_walk(
        op,
        dict(operands, **more, key=key_words(op, key)),
        length=length,
        sorted=adjacency.sorted,
        check=check,
        **sizes,
    )
    operands.update(positions=out["positions"], status=out["status"])
    edges = _walked_edges(op, operands, dtype=edge_id_type(adjacency).name, check=check, **sizes)
    return Walks(out["nodes"], edges["edge_ids"], out["count"], edges["status"])


@Kernel
def _random_walk(operands: Shapes, *, length: int, **_: Any) -> Shapes:
    indices, (walks,) = operands["indices"], operands["starts"].shape
    return dict(
        nodes=Shape((walks, length + 1), indices.dtype),
        positions=Shape((walks, length), operands["indptr"].dtype),
        count=Shape((walks,), indices.dtype),
    )


@Kernel
def _walked_edges(operands: Shapes, *, dtype: str, **_: Any) -> Shapes:
    return dict(edge_ids=Shape(operands["positions"].shape, dtype))
