from typing import Any

import numpy as np
from inputs import Inputs, Workload, medium
from numpy.random import Generator


def removal(rng: Generator, scale: float) -> Inputs:
    graph = medium(rng, scale)
    edges = len(graph["senders"])
    return dict(graph, edge_ids=rng.choice(edges, edges // 10, replace=False).astype(np.int32))


def looped(rng: Generator, scale: float) -> Inputs:
    graph = medium(rng, scale)
    graph["receivers"][::100] = graph["senders"][::100]
    return graph


def nodes(share: int, **more: Any) -> Any:
    """Adds one in `share` of the nodes."""

    def make(rng: Generator, scale: float) -> Inputs:
        graph = medium(rng, scale)
        ids = rng.choice(graph["num_nodes"], graph["num_nodes"] // share, replace=False)
        return dict(graph, node_ids=ids.astype(np.int32), **more)

    return make


def pairs(present: float) -> Any:
    """Adds 200,000 pairs of nodes, of which the share `present` are edges."""

    def make(rng: Generator, scale: float) -> Inputs:
        graph = medium(rng, scale)
        edges = rng.integers(len(graph["senders"]), size=200_000)
        others = rng.integers(graph["num_nodes"], size=len(edges), dtype=np.int32)
        second = np.where(rng.random(len(edges)) < present, graph["receivers"][edges], others)
        return dict(graph, first=graph["senders"][edges], second=second)

    return make


WORKLOADS = {
    "remove_power_law": Workload("remove_edges", 3, removal),
    "subgraph_power_law": Workload("subgraph", 3, nodes(10)),
    "has_edges": Workload("has_edges", 5, pairs(0.5)),
    "add_nodes_regrown": Workload("add_nodes", 1, lambda r, s: dict(medium(r, s), spare=0)),
}
for job, make in dict(
    has_nodes=nodes(5),
    edge_ids=pairs(1),
    in_degrees=nodes(5),
    out_degrees=nodes(5),
    in_edges=nodes(50),
    out_edges=nodes(50),
    predecessors=nodes(500, radius=2),
    successors=nodes(500, radius=2),
    sort_edges=medium,
    unique=medium,
    add_nodes=lambda r, s: dict(medium(r, s), spare=1000),
    add_edges=pairs(0),
    add_self_loops=medium,
    remove_self_loops=looped,
    remove_nodes=nodes(10),
    edge_subgraph=removal,
    reverse=medium,
    to_bidirected=medium,
    merge=medium,
).items():
    WORKLOADS[job] = Workload(job, 1, make)
