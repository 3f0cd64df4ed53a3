"""Matching nodes into clusters, and contracting clusters into nodes."""

import dataclasses
import functools
from typing import Any

import jax

from jaxgraph._arguments import (
    ArrayLike,
    as_capacity,
    as_weights,
    invalid,
    key_words,
    require_fit,
    require_key,
)
from jaxgraph._clusters import Clusters, require_clusters
from jaxgraph._graph import Graph, as_graph, edge_operands
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Merged
from jaxgraph._simplify import merge_parallel_edges
from jaxgraph._status import all_ok


def neighbor_matching(
    graph: Graph,
    weights: ArrayLike | None = None,
    *,
    key: jax.Array | None = None,
    relabel: bool = True,
    max_clusters: int | None = None,
    check: bool = True,
) -> Clusters:
    """Pairs up neighbors until no two free nodes share an edge. Direction and loops are ignored.

    Args:
      graph: the graph. It must not be bipartite.
      weights: `[max_edges]`, zero or more, by edge id.
      key: with one, nodes take turns in random order, and each takes its heaviest free neighbor,
        as in METIS and Graclus. Without, the heaviest edge goes first. Ties go by a hash of the
        two ends and the key.
      relabel: whether to number the clusters from 0, or to label each by its lowest node.
      max_clusters: the capacity, with `relabel` only; `graph.max_nodes` by default.
      check: whether a negative or NaN weight, or too small a capacity, raises.

    Returns:
      Clusters of one or two nodes, in order of their lowest node.
    """
    op = "neighbor_matching"
    graph = as_graph(op, graph, bipartite=False)
    require_key(op, key, optional=True)
    if max_clusters is not None and not relabel:
        raise invalid(op, "max_clusters needs relabel=True, since node ids do not fit below it")
    return _match(
        graph,
        as_weights(op, weights, graph.max_edges),
        key,
        relabel=relabel,
        max_clusters=as_capacity(op, "max_clusters", max_clusters),
        check=check,
    )


def coarsen(
    graph: Graph,
    clusters: Clusters,
    *,
    loop: bool = False,
    max_edges: int | None = None,
    check: bool = True,
) -> Merged:
    """Contracts each cluster into one node, and merges the parallel edges that result.

    Args:
      graph: the graph. It must not be bipartite.
      clusters: a grouping of its nodes. Edges of a node with no cluster are dropped.
      loop: whether edges within a cluster become a self loop, or are dropped.
      max_edges: the capacity; by default `graph.max_edges`, or `max_clusters**2` if that is less.
      check: whether a bad label or too small a capacity raises.

    Returns:
      A graph of `clusters.max_clusters` node slots, with edges sorted by (sender, receiver).
    """
    op = "coarsen"
    graph = as_graph(op, graph, bipartite=False)
    require_clusters(op, clusters)
    if clusters.labels.shape != (graph.max_nodes,):
        raise invalid(
            op,
            f"clusters.labels has shape {clusters.labels.shape}, but the graph has "
            f"{graph.max_nodes} node slots; pass the graph that the clusters were made for",
        )
    max_edges = as_capacity(op, "max_edges", max_edges)
    if max_edges is None:
        max_edges = min(graph.max_edges, clusters.max_clusters**2)
    return _coarsen(graph, clusters, loop=loop, max_edges=max_edges, check=check)


@functools.partial(jax.jit, static_argnames=("relabel", "max_clusters", "check"))
def _match(
    graph: Graph, weights: Any, key: Any, *, relabel: bool, max_clusters: int | None, check: bool
) -> Clusters:
    op = "neighbor_matching"
    operands, sizes = edge_operands(graph)
    operands.update(node_mask=graph.node_mask, weights=weights, key=key_words(op, key))
    room = graph.max_nodes if max_clusters is None else max_clusters
    require_fit(op, "max_clusters", room, graph.senders.dtype)
    out = _matching(op, operands, relabel=relabel, max_clusters=room, check=check, **sizes)
    return Clusters(**out)


@functools.partial(jax.jit, static_argnames=("loop", "max_edges", "check"))
def _coarsen(graph: Graph, clusters: Clusters, **options: Any) -> Merged:
    graph = dataclasses.replace(graph, status=all_ok(graph.status, clusters.status))
    return merge_parallel_edges("coarsen", graph, clusters.mask, labels=clusters.labels, **options)


@Kernel
def _matching(operands: Shapes, *, max_clusters: int, **_: Any) -> Shapes:
    dtype = operands["senders"].dtype
    return dict(
        labels=Shape(operands["node_mask"].shape, dtype),
        count=Shape((), dtype),
        members=Shape((max_clusters,), dtype),
    )
