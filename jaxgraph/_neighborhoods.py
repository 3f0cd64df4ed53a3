"""The edges of given nodes, and the nodes near them."""

import functools
from typing import Any

import jax

from jaxgraph._adjacency import (
    Adjacency,
    Direction,
    as_structure,
    edge_id_type,
    indexed,
    oriented,
    row_operands,
)
from jaxgraph._arguments import ArrayLike, as_capacity, as_id_list, as_size, invalid, require_fit
from jaxgraph._filtering import packed_edge_shapes
from jaxgraph._graph import Graph
from jaxgraph._id_sets import own_ids
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Selection, Subgraph


def in_edges(
    graph: Graph | Adjacency, ids: ArrayLike, *, max_edges: int, check: bool = True
) -> Subgraph:
    """The edges that each of `ids` receives, grouped by query, repeats included.

    Node ids stay as they are. A `Graph` is indexed first, at each call. Under `check`, a bad id or
    too small a `max_edges` raises.
    """
    return _edges_of("in_edges", "in", graph, ids, max_edges, check)


def out_edges(
    graph: Graph | Adjacency, ids: ArrayLike, *, max_edges: int, check: bool = True
) -> Subgraph:
    """The edges that each of `ids` sends. See `in_edges`."""
    return _edges_of("out_edges", "out", graph, ids, max_edges, check)


def predecessors(
    graph: Graph | Adjacency,
    ids: ArrayLike,
    *,
    radius: int = 1,
    max_nodes: int | None = None,
    check: bool = True,
) -> Selection:
    """The distinct nodes with a path of 1 to `radius` edges to any of `ids`, ascending.

    A query is among them only if such a path leads back to it. `max_nodes` is the graph's by
    default. A `Graph` is indexed first, at each call. A bipartite graph allows a radius of 1.
    """
    return _nodes_near("predecessors", "in", graph, ids, radius, max_nodes, check)


def successors(
    graph: Graph | Adjacency,
    ids: ArrayLike,
    *,
    radius: int = 1,
    max_nodes: int | None = None,
    check: bool = True,
) -> Selection:
    """The distinct nodes that paths of 1 to `radius` edges from `ids` reach. See `predecessors`."""
    return _nodes_near("successors", "out", graph, ids, radius, max_nodes, check)


def _edges_of(
    op: str, direction: Direction, graph: Any, ids: Any, max_edges: Any, check: bool
) -> Subgraph:
    graph, ids = as_structure(op, graph, direction), as_id_list(op, "ids", ids)
    max_edges = as_size(op, "max_edges", max_edges)
    return _list_edges(graph, ids, op=op, direction=direction, max_edges=max_edges, check=check)


def _nodes_near(
    op: str, direction: Direction, graph: Any, ids: Any, radius: Any, max_nodes: Any, check: bool
) -> Selection:
    graph, radius = as_structure(op, graph, direction), as_size(op, "radius", radius)
    if graph.bipartite and radius > 1:
        raise invalid(op, f"radius is {radius}, but a bipartite graph has no path beyond 1")
    return _search(
        graph,
        as_id_list(op, "ids", ids),
        op=op,
        direction=direction,
        radius=radius,
        max_nodes=as_capacity(op, "max_nodes", max_nodes),
        check=check,
    )


@functools.partial(jax.jit, static_argnames=("op", "direction", "max_edges", "check"))
def _list_edges(
    graph: Any, ids: Any, *, op: str, direction: Direction, max_edges: int, check: bool
) -> Subgraph:
    adjacency = indexed(op, graph, direction, check)
    dtype = adjacency.indices.dtype
    require_fit(op, "max_edges", max_edges, dtype)
    operands, sizes = row_operands(adjacency)
    options = dict(max_edges=max_edges, id_type=edge_id_type(adjacency).name, check=check)
    out = _incident_edges(op, dict(operands, ids=ids), **options, **sizes)
    ends = oriented(adjacency, out["senders"], out["receivers"])
    edges = Graph(*ends, graph.node_mask, out["status"])
    return Subgraph(edges, own_ids(graph.node_mask, dtype), out["edge_ids"])


@functools.partial(jax.jit, static_argnames=("op", "direction", "radius", "max_nodes", "check"))
def _search(
    graph: Any, ids: Any, *, op: str, direction: Direction, max_nodes: int | None, **options: Any
) -> Selection:
    adjacency = indexed(op, graph, direction, options["check"])
    operands, sizes = row_operands(adjacency)
    room = adjacency.num_neighbors if max_nodes is None else max_nodes
    require_fit(op, "max_nodes", room, adjacency.indices.dtype)
    return Selection(
        **_reachable_nodes(op, dict(operands, ids=ids), max_nodes=room, **options, **sizes)
    )


@Kernel
def _incident_edges(operands: Shapes, *, max_edges: int, id_type: str, **_: Any) -> Shapes:
    return packed_edge_shapes(max_edges, operands["indices"].dtype, id_type)


@Kernel
def _reachable_nodes(operands: Shapes, *, max_nodes: int, **_: Any) -> Shapes:
    dtype = operands["indices"].dtype
    return dict(indices=Shape((max_nodes,), dtype), count=Shape((), dtype))
