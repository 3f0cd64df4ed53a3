"""Merging parallel edges."""

import functools
from collections.abc import Mapping
from typing import Any, overload

import jax

from jaxgraph._arguments import require_fit
from jaxgraph._graph import Graph, as_graph, edge_operands, node_slots
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Merged


@overload
def to_simple(graph: Graph, *, check: bool = True) -> Merged: ...
@overload
def to_simple(graph: Mapping[Any, Graph], *, check: bool = True) -> dict[Any, Merged]: ...
def to_simple(graph: Any, *, check: bool = True) -> Any:
    """Merges parallel edges, and sorts the edges by (sender, receiver). Self loops stay.

    The result has the nodes and the edge capacity of `graph`. A heterogeneous graph, which is a
    dict of graphs, gives a dict with a result for each relation.
    """
    if isinstance(graph, Mapping):
        return {relation: to_simple(edges, check=check) for relation, edges in graph.items()}
    return _to_simple(as_graph("to_simple", graph), check=check)


def to_bidirected(graph: Graph, *, check: bool = True) -> Merged:
    """Adds each edge's reverse, and merges parallel edges as `to_simple` does.

    The result has twice the edge capacity. `edge_map` covers the edges, and then their reverses.
    """
    return _to_bidirected(as_graph("to_bidirected", graph, bipartite=False), check=check)


@functools.partial(jax.jit, static_argnames="check")
def _to_bidirected(graph: Graph, *, check: bool) -> Merged:
    return merge_parallel_edges(
        "to_bidirected", graph, graph.node_mask, both_ways=True, check=check
    )


@functools.partial(jax.jit, static_argnames="check")
def _to_simple(graph: Graph, *, check: bool) -> Merged:
    return merge_parallel_edges("to_simple", graph, graph.node_mask, check=check)


def merge_parallel_edges(
    op: str,
    graph: Graph,
    node_mask: Any,
    *,
    labels: jax.Array | None = None,
    loop: bool = True,
    both_ways: bool = False,
    max_edges: int | None = None,
    check: bool,
) -> Merged:
    """Merges the edges, and perhaps their reverses, between the nodes or their `labels`."""
    operands, sizes = edge_operands(graph)
    old_edges = graph.max_edges * (1 + both_ways)
    max_edges = old_edges if max_edges is None else max_edges
    senders, receivers = node_slots(node_mask)
    require_fit(op, "max_edges", max(old_edges, max_edges), graph.senders.dtype)
    out = _merge_edges(
        op,
        dict(operands, labels=labels),
        new_sender_slots=senders,
        new_receiver_slots=receivers,
        loop=loop,
        old_edges=old_edges,
        max_edges=max_edges,
        check=check,
        **sizes,
    )
    merged = Graph(out["senders"], out["receivers"], node_mask, out["status"])
    return Merged(merged, out["counts"], out["edge_map"])


@Kernel
def _merge_edges(operands: Shapes, *, old_edges: int, max_edges: int, **_: Any) -> Shapes:
    dtype = operands["senders"].dtype
    new = Shape((max_edges,), dtype)
    return dict(senders=new, receivers=new, counts=new, edge_map=Shape((old_edges,), dtype))
