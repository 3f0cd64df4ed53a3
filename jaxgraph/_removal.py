"""Removing and reordering edges and nodes."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, overload

import jax

from jaxgraph._adjacency import Adjacency, as_structure, build_adjacency, edge_id_type, row_operands
from jaxgraph._arguments import ArrayLike, as_id_list, require_fit
from jaxgraph._graph import Graph, as_graph, edge_operands, join_sides, node_slots, per_side
from jaxgraph._id_sets import marked, own_ids, renumbered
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


def filtered(
    op: str,
    graph: Graph,
    check: bool,
    *,
    dropped: jax.Array | None = None,
    node_ids: Sequence[jax.Array] = (),
    places: Sequence[jax.Array] = (),
    max_edges: int | None = None,
) -> Subgraph:
    """Packs the edges that are not `dropped`.

    With `node_ids`, the nodes to keep on each side, and `places`, the slot of each old node among
    them, it keeps the edges between those.
    """
    operands, sizes = edge_operands(graph)
    if node_ids:
        operands.update(new_sender=places[0], new_receiver=places[-1])
        ids = join_sides(node_ids)
        node_mask = jax.tree.map(lambda new, old: new < len(old), ids, graph.node_mask)
    else:
        node_mask, ids = graph.node_mask, own_ids(graph.node_mask, graph.senders.dtype)
    senders, receivers = node_slots(node_mask)
    max_edges = graph.max_edges if max_edges is None else max_edges
    require_fit(op, "max_edges", max_edges, graph.senders.dtype)
    out = _filter_edges(
        op,
        dict(operands, dropped=dropped),
        new_sender_slots=senders,
        new_receiver_slots=receivers,
        max_edges=max_edges,
        check=check,
        **sizes,
    )
    kept = Graph(out["senders"], out["receivers"], node_mask, out["status"])
    return Subgraph(kept, ids, out["edge_ids"])


def restricted(
    op: str, graph: Graph, masks: Sequence[jax.Array], most: int | None, check: bool
) -> Subgraph:
    """The subgraph on the nodes in each side's mask, of which there are no more than `most`."""
    slots = [len(mask) if most is None else min(most, len(mask)) for mask in masks]
    sides = [renumbered(op, m, n, graph.senders.dtype) for m, n in zip(masks, slots, strict=True)]
    node_ids, places = zip(*sides, strict=True)
    return filtered(op, graph, check, node_ids=node_ids, places=places)


def packed_edge_shapes(max_edges: int, node_type: Any, edge_type: Any) -> Shapes:
    """What a kernel's `packed_edges` writes."""
    ends = Shape((max_edges,), node_type)
    return dict(senders=ends, receivers=ends, edge_ids=Shape((max_edges,), edge_type))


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
def _filter_edges(operands: Shapes, *, max_edges: int, **_: Any) -> Shapes:
    dtype = operands["senders"].dtype
    return packed_edge_shapes(max_edges, dtype, dtype)


@Kernel
def _filter_adjacency(operands: Shapes, *, id_type: str, **_: Any) -> Shapes:
    indices = operands["indices"]
    return dict(indptr=operands["indptr"], indices=indices, edge_ids=Shape(indices.shape, id_type))
