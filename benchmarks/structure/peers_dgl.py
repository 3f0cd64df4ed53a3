from typing import Any

import dgl
import numpy as np
import torch
from dgl_tools import build, indexed
from inputs import Calls
from torch import from_numpy


def timed(op: Any, graph: dgl.DGLGraph, *ids: np.ndarray, **options: Any) -> Calls:
    yield "DGL", lambda i: op(graph, *map(from_numpy, ids), **options)


def remove_edges(edge_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.remove_edges, build(**edges), edge_ids, store_ids=True)


def subgraph(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.node_subgraph, indexed(**edges), node_ids)


def has_edges(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.has_edges_between, indexed(**edges), first, second)


def edge_ids(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.edge_ids, indexed(**edges), first, second)


def has_nodes(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.has_nodes, build(**edges), node_ids)


def in_degrees(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.in_degrees, indexed(**edges), node_ids)


def out_degrees(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.out_degrees, indexed(**edges), node_ids)


def in_edges(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.in_edges, indexed(**edges), node_ids, form="all")


def out_edges(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.DGLGraph.out_edges, indexed(**edges), node_ids, form="all")


def near(neighbors: Any, node_ids: np.ndarray, radius: int) -> Calls:
    """DGL's own `predecessors` takes one node, and its k-hop functions also build a subgraph."""

    def search(_: int) -> torch.Tensor:
        hops = [from_numpy(node_ids)]
        for _ in range(radius):
            hops.append(neighbors(hops[-1]).unique())
        return torch.cat(hops[1:]).unique()

    yield "DGL", search


def predecessors(node_ids: np.ndarray, radius: int, **edges: Any) -> Calls:
    graph = indexed(**edges)
    return near(lambda ids: graph.in_edges(ids)[0], node_ids, radius)


def successors(node_ids: np.ndarray, radius: int, **edges: Any) -> Calls:
    graph = indexed(**edges)
    return near(lambda ids: graph.out_edges(ids)[1], node_ids, radius)


def sort_edges(**edges: Any) -> Calls:
    yield "DGL", lambda i: build(**edges).edges("all", order="srcdst")


def unique(senders: np.ndarray, **_: Any) -> Calls:
    yield "DGL", lambda i: dgl.backend.unique(from_numpy(senders), return_inverse=True)


def add_nodes(**edges: Any) -> Calls:
    return timed(dgl.add_nodes, build(**edges), num=1000)


def add_edges(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.add_edges, build(**edges), first, second)


def add_self_loops(**edges: Any) -> Calls:
    return timed(dgl.add_self_loop, build(**edges))


def remove_self_loops(**edges: Any) -> Calls:
    return timed(dgl.remove_self_loop, build(**edges))


def remove_nodes(node_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.remove_nodes, indexed(**edges), node_ids, store_ids=True)


def edge_subgraph(edge_ids: np.ndarray, **edges: Any) -> Calls:
    return timed(dgl.edge_subgraph, build(**edges), edge_ids)


def reverse(**edges: Any) -> Calls:
    return timed(dgl.reverse, build(**edges))


def to_bidirected(**edges: Any) -> Calls:
    return timed(dgl.to_bidirected, build(**edges))


def merge(**edges: Any) -> Calls:
    graphs = [build(**edges) for _ in range(2)]
    yield "DGL", lambda i: dgl.batch(graphs)
