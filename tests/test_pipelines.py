"""Each op that returns a graph feeds each op that takes one, padding and all."""

import jax
import numpy as np
import pytest
from reference import aggregation, coarsening, graphs, sampling, structure, walks
from support import assert_matches, random_graph

import jaxgraph as jg

NODES, EDGES = 32, 128  # Every source gives these capacities, so that each op compiles once.


def sampled(rng, sampler, **room):
    index = random_graph(rng, 40, 300).incoming()
    return sampler(jax.random.key(0), index, [5, 40, 5, 1], (3, 2), **room)


def contracted(rng):
    graph = random_graph(rng, 40, EDGES)
    return jg.coarsen(graph, jg.voxel_grid(rng.random((40, 3)), 0.4, max_clusters=NODES)).graph


def cloud(rng):
    return np.where(rng.random((NODES, 1)) < 0.2, np.nan, rng.random((NODES, 2)))


SOURCES = {
    "knn_graph": lambda rng: jg.knn_graph(cloud(rng), EDGES // NODES),
    "radius_graph": lambda rng: jg.radius_graph(cloud(rng), 0.2, max_edges=EDGES).graph,
    "sample_blocks": lambda rng: (
        sampled(rng, jg.sample_blocks, max_nodes=(16, NODES), max_edges=(12, EDGES))[0].graph
    ),
    "sample_subgraph": lambda rng: (
        sampled(rng, jg.sample_subgraph, max_nodes=NODES, max_edges=EDGES).graph
    ),
    "coarsen": contracted,
    "to_bidirected": lambda rng: jg.to_bidirected(random_graph(rng, NODES, EDGES // 2)).graph,
    "remove_nodes": lambda rng: jg.remove_nodes(random_graph(rng, NODES, EDGES), [0, 9]).graph,
    "subgraph": lambda rng: (
        jg.subgraph(random_graph(rng, 40, EDGES).incoming(), rng.integers(41, size=NODES)).graph
    ),
    "in_edges": lambda rng: (
        jg.in_edges(random_graph(rng, NODES, 90), [0, 0, 4], max_edges=EDGES).graph
    ),
    "merge": lambda rng: jg.merge(2 * [random_graph(rng, NODES // 2, EDGES // 2)]),
}


@pytest.mark.parametrize("source", SOURCES)
def test_results_are_inputs(source, rng):
    graph, key = SOURCES[source](rng), jax.random.key(1)
    assert graph.ok and 0 < graph.num_edges < EDGES
    index, clusters = graph.incoming(), jg.neighbor_matching(graph, key=key)
    nodes = jg.predecessors(index, clusters.members[:3]).indices
    edges = jg.in_edges(index, nodes, max_edges=EDGES).edge_ids
    values = rng.integers(9, size=(NODES, 2)).astype(np.float32)
    assert_matches(index, graphs.index(graph, "in"))
    assert_matches(clusters, coarsening.neighbor_matching(graph, key=key))
    for reference, op, *args in [
        (graphs, "to_simple", graph),
        (graphs, "gather", values, nodes),
        (coarsening, "coarsen", graph, clusters),
        (aggregation, "aggregate", values, graph),
        (aggregation, "pool", values, clusters),
        (sampling, "sample_subgraph", key, index, nodes, (2, 2)),
        (walks, "random_walk", key, index, nodes, 3),
        (structure, "add_self_loops", graph),
        (structure, "edge_ids", index, graph.receivers, graph.senders),
        (structure, "edge_subgraph", graph, edges),
        (structure, "merge", [graph, graph]),
        (structure, "remove_edges", index, edges),
        (structure, "remove_nodes", graph, nodes),
        (structure, "sort_edges", graph),
        (structure, "subgraph", index, nodes),
    ]:
        options = {"fill": 0} if op == "gather" else {}
        assert_matches(getattr(jg, op)(*args, **options), getattr(reference, op)(*args, **options))
