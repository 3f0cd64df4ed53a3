"""Questions about single nodes and edges."""

import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp

from jaxgraph._adjacency import (
    Adjacency,
    Direction,
    as_structure,
    edge_id_type,
    indexed,
    oriented,
    row_operands,
)
from jaxgraph._arguments import ArrayLike, as_id_pairs, as_ids, invalid
from jaxgraph._gather import take
from jaxgraph._graph import Graph, node_slots
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._require import checked_ids


def has_nodes(
    graph: Graph | Adjacency, ids: ArrayLike, *, side: Literal["senders", "receivers"] | None = None
) -> jax.Array:
    """Whether each id is a node of the graph; false for any bad id.

    A bipartite graph needs `side`, which says whose ids they are.
    """
    op = "has_nodes"
    graph = as_structure(op, graph)
    if side not in ("senders", "receivers") and (graph.bipartite or side is not None):
        raise invalid(op, f"side is {side!r}; a bipartite graph needs 'senders' or 'receivers'")
    mask = graph.node_mask[side == "receivers"] if graph.bipartite else graph.node_mask
    return _has_nodes(mask, as_ids(op, "ids", ids, ndim=None, clip=True))


def has_edges(
    graph: Graph | Adjacency, senders: ArrayLike, receivers: ArrayLike, *, check: bool = True
) -> jax.Array:
    """Whether an edge leads from each sender to its receiver; false for any bad id.

    The two broadcast. On an `Adjacency` of either direction a query is a binary search, or a sweep
    of one row if its rows are not sorted. A `Graph` is indexed first, at each call. `check` is
    about the graph's own arrays.
    """
    op = "has_edges"
    ends = as_id_pairs(op, senders, receivers, clip=True)
    return _find(as_structure(op, graph), *ends, op=op, want_ids=False, check=check)


def edge_ids(
    graph: Graph | Adjacency, senders: ArrayLike, receivers: ArrayLike, *, check: bool = True
) -> jax.Array:
    """The lowest id of the edges from each sender to its receiver, or `graph.max_edges` if none.

    It broadcasts and costs as `has_edges` does. Under `check`, a bad id raises.
    """
    op = "edge_ids"
    ends = as_id_pairs(op, senders, receivers)
    return _find(as_structure(op, graph), *ends, op=op, want_ids=True, check=check)


def in_degrees(
    graph: Graph | Adjacency, ids: ArrayLike | None = None, *, check: bool = True
) -> jax.Array:
    """How many edges each node, or each of `ids`, receives. Padding gets 0."""
    return _count("in_degrees", "in", graph, ids, check)


def out_degrees(
    graph: Graph | Adjacency, ids: ArrayLike | None = None, *, check: bool = True
) -> jax.Array:
    """How many edges each node, or each of `ids`, sends. Padding gets 0."""
    return _count("out_degrees", "out", graph, ids, check)


@jax.jit
def _has_nodes(mask: jax.Array, ids: jax.Array) -> jax.Array:
    return take(mask, ids, False)


@functools.partial(jax.jit, static_argnames=("op", "want_ids", "check"))
def _find(
    graph: Any, senders: Any, receivers: Any, *, op: str, want_ids: bool, check: bool
) -> jax.Array:
    if want_ids and check:
        slots = node_slots(graph.node_mask)
        senders, _ = checked_ids(op, "senders", senders, slots[0], True)
        receivers, _ = checked_ids(op, "receivers", receivers, slots[1], True)
    adjacency = indexed(op, graph, "in", check)
    operands, sizes = row_operands(adjacency)
    neighbors, owners = oriented(adjacency, *jnp.broadcast_arrays(senders, receivers))
    out = _find_edges(
        op,
        dict(operands, neighbors=neighbors, owners=owners),
        sorted=adjacency.sorted,
        id_type=edge_id_type(adjacency).name if want_ids else None,
        check=check,
        **sizes,
    )
    return out["edge_ids" if want_ids else "found"]


def _count(op: str, direction: Direction, graph: Any, ids: Any, check: bool) -> jax.Array:
    ids = None if ids is None else as_ids(op, "ids", ids, ndim=None)
    graph = as_structure(op, graph, direction)
    return _degrees(graph, ids, op=op, incoming=direction == "in", check=check)


@functools.partial(jax.jit, static_argnames=("op", "incoming", "check"))
def _degrees(graph: Any, ids: Any, *, op: str, incoming: bool, check: bool) -> jax.Array:
    if isinstance(graph, Adjacency):
        operands, sizes = row_operands(graph)
        return _row_degrees(op, dict(operands, ids=ids), check=check, **sizes)["degrees"]
    nodes = node_slots(graph.node_mask)[incoming]
    name = "receivers" if incoming else "senders"
    ends, _ = checked_ids(op, name, getattr(graph, name), nodes, check)
    degrees = jnp.zeros(nodes + 1, ends.dtype).at[ends].add(1, mode="promise_in_bounds")[:-1]
    return degrees if ids is None else take(degrees, checked_ids(op, "ids", ids, nodes, check)[0])


@Kernel
def _row_degrees(operands: Shapes, **_: Any) -> Shapes:
    indptr = operands["indptr"]
    shape = operands["ids"].shape if "ids" in operands else (len(indptr) - 1,)
    return dict(degrees=Shape(shape, indptr.dtype))


@Kernel
def _find_edges(operands: Shapes, *, id_type: str | None, **_: Any) -> Shapes:
    shape = operands["owners"].shape
    return {"edge_ids": Shape(shape, id_type)} if id_type else {"found": Shape(shape, bool)}
