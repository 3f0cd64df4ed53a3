"""The subgraphs on given nodes and on given edges."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._adjacency import Adjacency, as_structure, edge_id_type, oriented, row_operands
from jaxgraph._arguments import ArrayLike, as_capacity, as_id_list, require_fit
from jaxgraph._filtering import filtered, packed_edge_shapes, restricted
from jaxgraph._gather import take
from jaxgraph._graph import Graph, as_graph, join_sides, node_slots, per_side
from jaxgraph._id_sets import distinct, marked
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Subgraph
from jaxgraph._status import all_ok


def subgraph(
    graph: Graph | Adjacency, node_ids: Any, *, max_edges: int | None = None, check: bool = True
) -> Subgraph:
    """The given nodes, slot for slot, and all the edges between them.

    Args:
      graph: a `Graph`, whose edges keep their order; or an `Adjacency` of either direction, of
        which only these nodes' rows are read, in the order given.
      node_ids: the nodes, or a pair of lists for a bipartite graph. The slot of a repeat, of
        padding, or of a node that the graph does not have, is left empty.
      max_edges: the capacity; by default the graph's.
      check: whether a bad id or too small a capacity raises, or gives a false `ok`.
    """
    op = "subgraph"
    graph = as_structure(op, graph)
    sides = [as_id_list(op, "node_ids", ids) for ids in per_side(op, "node_ids", graph, node_ids)]
    induce = _induce_list if isinstance(graph, Graph) else _induce_index
    return induce(graph, sides, max_edges=as_capacity(op, "max_edges", max_edges), check=check)


def edge_subgraph(graph: Graph, edge_ids: ArrayLike, *, check: bool = True) -> Subgraph:
    """The given edges, in order of first appearance, and their ends, renumbered ascending.

    The result has room for `len(edge_ids)` edges and for all the nodes that they can have.
    """
    op = "edge_subgraph"
    return _edge_subgraph(as_graph(op, graph), as_id_list(op, "edge_ids", edge_ids), check=check)


@functools.partial(jax.jit, static_argnames=("max_edges", "check"))
def _induce_list(graph: Graph, sides: list[Any], *, max_edges: int | None, check: bool) -> Subgraph:
    op, status, node_ids, places = "subgraph", graph.status, [], []
    for ids, present in zip(sides, jax.tree.leaves(graph.node_mask), strict=True):
        operands = dict(node_ids=ids, node_mask=present, status=status)
        out = _place_nodes(op, operands, dtype=graph.senders.dtype.name, check=check)
        status = out["status"]
        node_ids += out["node_ids"]
        places.append(out["places"])
    graph = dataclasses.replace(graph, status=status)
    return filtered(op, graph, check, node_ids=node_ids, places=places, max_edges=max_edges)


@functools.partial(jax.jit, static_argnames=("max_edges", "check"))
def _induce_index(
    adjacency: Adjacency, sides: list[Any], *, max_edges: int | None, check: bool
) -> Subgraph:
    op, order = "subgraph", 1 if adjacency.direction == "in" else -1
    max_edges = len(adjacency.indices) if max_edges is None else max_edges
    require_fit(op, "max_edges", max_edges, adjacency.indices.dtype)
    operands, sizes = row_operands(adjacency)
    operands.update(
        node_ids=sides[::order], node_mask=jax.tree.leaves(adjacency.node_mask)[::order]
    )
    options = dict(max_edges=max_edges, id_type=edge_id_type(adjacency).name, check=check)
    out = _induce_rows(op, operands, **options, **sizes)
    ends = oriented(adjacency, out["senders"], out["receivers"])
    graph = Graph(*ends, join_sides(out["node_mask"][::order]), out["status"])
    return Subgraph(graph, join_sides(out["node_ids"][::order]), out["edge_ids"])


@functools.partial(jax.jit, static_argnames="check")
def _edge_subgraph(graph: Graph, edge_ids: Any, *, check: bool) -> Subgraph:
    op, slots = "edge_subgraph", node_slots(graph.node_mask)
    chosen, _ = distinct(edge_ids, op=op, argument="edge_ids", size=graph.max_edges, check=check)
    senders = take(graph.senders, chosen.indices, slots[0])
    receivers = take(graph.receivers, chosen.indices, slots[1])
    ends = [senders, receivers] if graph.bipartite else [jnp.concatenate([senders, receivers])]
    status, masks = all_ok(chosen.status, graph.status), []
    for ids, size in zip(ends, slots, strict=False):
        mask, status = marked(op, "the graph", ids, size, status, check)
        masks.append(mask)
    part = restricted(
        op, Graph(senders, receivers, graph.node_mask, status), masks, len(ends[0]), check
    )
    old_ids = take(chosen.indices, part.edge_ids, graph.max_edges).astype(senders.dtype)
    return dataclasses.replace(part, edge_ids=old_ids)


def _node_shapes(operands: Shapes, dtype: Any) -> Shapes:
    sides = jax.tree.leaves(operands["node_ids"])
    return dict(
        node_ids=[Shape(ids.shape, dtype) for ids in sides],
        node_mask=[Shape(ids.shape, bool) for ids in sides],
    )


@Kernel
def _place_nodes(operands: Shapes, *, dtype: str, **_: Any) -> Shapes:
    return dict(_node_shapes(operands, dtype), places=Shape(operands["node_mask"].shape, dtype))


@Kernel
def _induce_rows(operands: Shapes, *, max_edges: int, id_type: str, **_: Any) -> Shapes:
    dtype = operands["indices"].dtype
    return _node_shapes(operands, dtype) | packed_edge_shapes(max_edges, dtype, id_type)
