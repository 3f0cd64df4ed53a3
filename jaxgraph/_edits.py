"""Growing, reversing and joining graphs."""

import dataclasses
import functools
from collections.abc import Iterable
from typing import Any, overload

import jax
import jax.numpy as jnp

from jaxgraph._adjacency import Adjacency, as_structure
from jaxgraph._arguments import (
    ArrayLike,
    as_capacity,
    as_id_pairs,
    as_ids,
    as_size,
    invalid,
    require_fit,
)
from jaxgraph._graph import Graph, as_graph, edge_operands, join_sides, node_slots, per_side
from jaxgraph._id_sets import own_ids
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._status import all_ok


def add_nodes(graph: Graph, count: Any, *, max_nodes: Any = None, check: bool = True) -> Graph:
    """Adds `count` nodes with no edges, behind the last real node.

    The capacity grows by `count`, unless `max_nodes` sets it; then `count` may be traced, and under
    `check` a lack of room raises. A bipartite graph takes pairs for both. A new capacity is a new
    padding id, so it costs a pass over the edges.
    """
    op = "add_nodes"
    graph = as_graph(op, graph)
    counts = per_side(op, "count", graph, count)
    if max_nodes is None:
        pairs = zip(jax.tree.leaves(graph.max_nodes), counts, strict=True)
        slots = tuple(old + as_size(op, "count, without max_nodes,", new) for old, new in pairs)
    else:
        slots = tuple(
            as_size(op, "max_nodes", n) for n in per_side(op, "max_nodes", graph, max_nodes)
        )
    require_fit(op, "max_nodes", max(slots), graph.senders.dtype)
    counts = tuple(as_ids(op, "count", new, ndim=0) for new in counts)
    node_mask, status = _add_nodes(graph.node_mask, graph.status, counts, slots=slots, check=check)
    if join_sides(slots) == graph.max_nodes:
        return Graph(graph.senders, graph.receivers, node_mask, status)
    senders, receivers = _padded_for(graph, slots)
    return Graph(senders, receivers, node_mask, status)


def add_edges(
    graph: Graph,
    senders: ArrayLike,
    receivers: ArrayLike,
    *,
    max_edges: int | None = None,
    check: bool = True,
) -> Graph:
    """Adds edges behind the last real edge. The edges that the graph has keep their ids.

    `senders` and `receivers` broadcast, and pairs with padding are skipped. The capacity grows by
    the number of pairs, unless `max_edges` sets it. Under `check`, a lack of room raises, as does
    an end that is not a node of the graph.
    """
    op = "add_edges"
    graph, ends = as_graph(op, graph), as_id_pairs(op, senders, receivers)
    room = as_capacity(op, "max_edges", max_edges)
    return _add_edges(graph, ends, op=op, max_edges=room, check=check)


def add_self_loops(graph: Graph, *, max_edges: int | None = None, check: bool = True) -> Graph:
    """Adds an edge from each node to itself, as `add_edges` would, even if it has one already."""
    op = "add_self_loops"
    graph, room = as_graph(op, graph, bipartite=False), as_capacity(op, "max_edges", max_edges)
    return _add_edges(graph, None, op=op, max_edges=room, check=check)


@overload
def reverse(graph: Graph) -> Graph: ...
@overload
def reverse(graph: Adjacency) -> Adjacency: ...
def reverse(graph: Any) -> Any:
    """Turns every edge around, at no cost. Edges keep their ids; bipartite sides swap."""
    as_structure("reverse", graph)
    node_mask = graph.node_mask[::-1] if graph.bipartite else graph.node_mask
    if isinstance(graph, Graph):
        return Graph(graph.receivers, graph.senders, node_mask, graph.status)
    direction = "out" if graph.direction == "in" else "in"
    return dataclasses.replace(graph, node_mask=node_mask, direction=direction)


def merge(graphs: Iterable[Graph], *, check: bool = True) -> Graph:
    """The disjoint union. Each graph's nodes begin behind the last real node of the one before.

    The edges keep their order and are packed. The capacities are the sums of the graphs'.
    """
    op = "merge"
    if isinstance(graphs, Graph):
        raise invalid(op, "graphs is a single Graph; pass a list of them")
    graphs = [as_graph(op, graph) for graph in graphs]
    if len({graph.bipartite for graph in graphs}) != 1:
        raise invalid(op, "pass at least one graph, and either only bipartite ones or none")
    return _merge(graphs, check=check)


@functools.partial(jax.jit, static_argnames=("slots", "check"))
def _add_nodes(
    node_mask: Any, status: jax.Array, counts: Any, *, slots: tuple[int, ...], check: bool
) -> tuple[Any, jax.Array]:
    options: dict[str, Any] = dict(old_slots=max(node_slots(node_mask)), check=check)
    sides = [
        _append_nodes(
            "add_nodes", dict(node_mask=mask, count=count, status=status), max_nodes=size, **options
        )
        for mask, count, size in zip(jax.tree.leaves(node_mask), counts, slots, strict=True)
    ]
    # Of a bipartite graph's two needs, the status keeps the larger.
    statuses = [side["status"] for side in sides]
    if len(sides) > 1:
        statuses[0] = all_ok(jnp.maximum(*statuses), *statuses)
    return join_sides(side["node_mask"] for side in sides), statuses[0]


@functools.partial(jax.jit, static_argnames="slots")
def _padded_for(graph: Graph, slots: tuple[int, ...]) -> tuple[jax.Array, jax.Array]:
    """The edges' ends in id spaces of new sizes."""
    old = node_slots(graph.node_mask)
    real = (graph.senders < min(old[0], slots[0])) & (graph.receivers < min(old[1], slots[-1]))
    return jnp.where(real, graph.senders, slots[0]), jnp.where(real, graph.receivers, slots[-1])


@functools.partial(jax.jit, static_argnames=("op", "max_edges", "check"))
def _add_edges(graph: Graph, ends: Any, *, op: str, max_edges: int | None, check: bool) -> Graph:
    if ends is None:
        ends = [own_ids(graph.node_mask, graph.senders.dtype)] * 2
    ends = jnp.broadcast_arrays(*ends)
    max_edges = graph.max_edges + ends[0].size if max_edges is None else max_edges
    require_fit(op, "max_edges", max_edges, graph.senders.dtype)
    operands, sizes = edge_operands(graph)
    masks = jax.tree.leaves(graph.node_mask)
    operands.update(new_ends=ends, node_masks=[masks[0], masks[-1]])
    out = _append_edges(op, operands, max_edges=max_edges, check=check, **sizes)
    return Graph(node_mask=graph.node_mask, **out)


@functools.partial(jax.jit, static_argnames="check")
def _merge(graphs: list[Graph], *, check: bool) -> Graph:
    op, dtype = "merge", jnp.result_type(*(graph.senders for graph in graphs))
    sides = zip(*(jax.tree.leaves(graph.node_mask) for graph in graphs), strict=True)
    masks = dict(zip(("sender_mask", "receiver_mask"), sides, strict=False))
    for side in masks.values():
        require_fit(op, "the sum of max_nodes", sum(map(len, side)), dtype)
    require_fit(op, "the sum of max_edges", sum(graph.max_edges for graph in graphs), dtype)
    operands = dict(
        masks,
        senders=[graph.senders.astype(dtype) for graph in graphs],
        receivers=[graph.receivers.astype(dtype) for graph in graphs],
        status=jnp.stack([graph.status for graph in graphs]).min(0),
    )
    out = _join_graphs(op, operands, graphs=len(graphs), check=check)
    node_mask = join_sides(out[side] for side in masks)
    return Graph(out["senders"], out["receivers"], node_mask, out["status"])


@Kernel
def _join_graphs(operands: Shapes, **_: Any) -> Shapes:
    parts = {name: jax.tree.leaves(group) for name, group in operands.items() if name != "status"}
    return {name: Shape((sum(map(len, part)),), part[0].dtype) for name, part in parts.items()}


@Kernel
def _append_nodes(operands: Shapes, *, max_nodes: int, **_: Any) -> Shapes:
    return dict(node_mask=Shape((max_nodes,), bool))


@Kernel
def _append_edges(operands: Shapes, *, max_edges: int, **_: Any) -> Shapes:
    ids = Shape((max_edges,), operands["senders"].dtype)
    return dict(senders=ids, receivers=ids)
