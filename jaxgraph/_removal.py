"""Removing and reordering edges and nodes."""

import dataclasses
import functools
from typing import Any, overload

import jax

from jaxgraph._adjacency import Adjacency, as_structure, build_adjacency, edge_id_type, row_operands
from jaxgraph._arguments import ArrayLike, as_id_list
from jaxgraph._filtering import filtered, restricted
from jaxgraph._graph import Graph, as_graph, edge_operands, per_side
from jaxgraph._id_sets import marked, own_ids
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Subgraph


@overload
def remove_edges(graph: Graph, edge_ids: ArrayLike, *, check: bool = True) -> Subgraph: ...
@overload
def remove_edges(graph: Adjacency, edge_ids: ArrayLike, *, check: bool = True) -> Adjacency: ...
def remove_edges(graph: Any, edge_ids: ArrayLike, *, check: bool = True) -> Any:
    """Removes edges by id; the ids may repeat. The rest keep their order, and the nodes stay.

    A `Graph` gives a `Subgraph` of the same capacities, whose `edge_ids` are the survivors' old
    ids. An `Adjacency` gives an `Adjacency` of the same shape, whose edges keep their ids.
    """
    op = "remove_edges"
    return _remove_edges(as_structure(op, graph), as_id_list(op, "edge_ids", edge_ids), check=check)


def remove_self_loops(graph: Graph, *, check: bool = True) -> Subgraph:
    """Removes the edges from a node to itself. The rest keep their order, and the nodes stay."""
    return _remove_self_loops(as_graph("remove_self_loops", graph, bipartite=False), check=check)


def remove_nodes(graph: Graph, node_ids: Any, *, check: bool = True) -> Subgraph:
    """Removes nodes, and their edges; the ids may repeat. The rest are renumbered, ascending.

    The capacities stay. A bipartite graph takes, and gives, a pair of `node_ids`.
    """
    op = "remove_nodes"
    graph = as_graph(op, graph)
    sides = [as_id_list(op, "node_ids", ids) for ids in per_side(op, "node_ids", graph, node_ids)]
    return _remove_nodes(graph, sides, check=check)


def sort_edges(graph: Graph, *, check: bool = True) -> Subgraph:
    """Orders the edges by (sender, receiver, edge id). The nodes stay."""
    return _sort_edges(as_graph("sort_edges", graph), check=check)


@functools.partial(jax.jit, static_argnames="check")
def _remove_edges(graph: Any, edge_ids: Any, *, check: bool) -> Any:
    op = "remove_edges"
    dropped, status = marked(op, "edge_ids", edge_ids, graph.max_edges, graph.status, check)
    graph = dataclasses.replace(graph, status=status)
    if isinstance(graph, Graph):
        return filtered(op, graph, check, dropped=dropped)
    operands, sizes = row_operands(graph)
    options = dict(id_type=edge_id_type(graph).name, check=check, **sizes)
    out = _filter_adjacency(op, dict(operands, dropped=dropped), **options)
    return dataclasses.replace(graph, **out)


@functools.partial(jax.jit, static_argnames="check")
def _remove_self_loops(graph: Graph, *, check: bool) -> Subgraph:
    return filtered("remove_self_loops", graph, check, dropped=graph.senders == graph.receivers)


@functools.partial(jax.jit, static_argnames="check")
def _remove_nodes(graph: Graph, sides: list[Any], *, check: bool) -> Subgraph:
    op, status, masks = "remove_nodes", graph.status, []
    for ids, present in zip(sides, jax.tree.leaves(graph.node_mask), strict=True):
        removed, status = marked(op, "node_ids", ids, len(present), status, check)
        masks.append(present & ~removed)
    return restricted(op, dataclasses.replace(graph, status=status), masks, None, check)


@functools.partial(jax.jit, static_argnames="check")
def _sort_edges(graph: Graph, *, check: bool) -> Subgraph:
    operands, sizes = edge_operands(graph)
    out = build_adjacency(
        "sort_edges", operands, incoming=False, num_rows=None, check=check, **sizes
    )
    ordered = Graph(out["rows"], out["indices"], graph.node_mask, out["status"])
    return Subgraph(ordered, own_ids(graph.node_mask, graph.senders.dtype), out["edge_ids"])


@Kernel
def _filter_adjacency(operands: Shapes, *, id_type: str, **_: Any) -> Shapes:
    indices = operands["indices"]
    return dict(indptr=operands["indptr"], indices=indices, edge_ids=Shape(indices.shape, id_type))
