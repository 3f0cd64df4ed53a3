"""Packing the edges that a structural op keeps."""

from collections.abc import Sequence
from typing import Any

import jax

from jaxgraph._arguments import require_fit
from jaxgraph._graph import Graph, edge_operands, join_sides, node_slots
from jaxgraph._id_sets import own_ids, renumbered
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Subgraph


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


@Kernel
def _filter_edges(operands: Shapes, *, max_edges: int, **_: Any) -> Shapes:
    dtype = operands["senders"].dtype
    return packed_edge_shapes(max_edges, dtype, dtype)
