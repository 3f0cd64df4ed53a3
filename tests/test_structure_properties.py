"""Random sequences of edits and queries, beside NetworkX.

The model is a MultiDiGraph whose nodes are our node ids and whose edge keys are our edge ids. Every
edit ends at the same capacities, so that each op compiles once.
"""

import networkx as nx
import numpy as np
import pytest
from support import random_ids

import jaxgraph as jg

NODES, EDGES, IDS = 12, 256, 5


def model_of(nodes, edges):
    model = nx.MultiDiGraph()
    model.add_nodes_from(nodes)
    model.add_edges_from(edges)
    return model


def by_id(model):
    return sorted(model.edges(keys=True), key=lambda edge: edge[2])


def packed(nodes, edges, new_id=None):
    """A model whose edge ids are their places in `edges`, with nodes renamed by `new_id`."""
    rename = new_id.get if new_id is not None else int
    ends = [(rename(u), rename(v), place) for place, (u, v, *_) in enumerate(edges)]
    return model_of(map(rename, nodes), ends)


def real(ids, size):
    return [id_ for id_ in np.asarray(ids).tolist() if id_ != size]


def edges_of(graph, ids=None):
    ids = range(graph.max_edges) if ids is None else ids.tolist()
    edges = zip(graph.senders.tolist(), graph.receivers.tolist(), ids, strict=True)
    return [edge for edge in edges if edge[0] != graph.max_nodes]


def at_full_size(graph):
    return jg.add_edges(jg.add_nodes(graph, 0, max_nodes=NODES), [], [], max_edges=EDGES)


def kept(result, nodes, edges, new_id=None):
    assert real(result.edge_ids, EDGES) == [key for *_, key in edges]
    assert real(result.node_ids, NODES) == list(nodes)
    return at_full_size(result.graph), packed(nodes, edges, new_id)


def appended(model, pairs):
    first = max((key + 1 for *_, key in model.edges(keys=True)), default=0)
    return model_of(model, by_id(model) + [(*pair, first + i) for i, pair in enumerate(pairs)])


def ascending(nodes):
    return {node: place for place, node in enumerate(sorted(nodes))}


def add_nodes(rng, graph, model):
    first = max(model, default=-1) + 1
    count = int(rng.integers(NODES - first + 1))
    grown = model_of([*model, *range(first, first + count)], by_id(model))
    return jg.add_nodes(graph, count, max_nodes=NODES), grown


def add_edges(rng, graph, model):
    senders, receivers = rng.choice([*model, NODES], (2, 4 * IDS)).tolist()
    pairs = [pair for pair in zip(senders, receivers, strict=True) if NODES not in pair]
    return jg.add_edges(graph, senders, receivers, max_edges=EDGES), appended(model, pairs)


def add_self_loops(rng, graph, model):
    loops = [(node, node) for node in sorted(model)]
    return jg.add_self_loops(graph, max_edges=EDGES), appended(model, loops)


def remove_edges(rng, graph, model):
    ids = rng.choice([EDGES - 1, EDGES, *range(model.size())], IDS)
    edges = [edge for edge in by_id(model) if edge[2] not in ids]
    return kept(jg.remove_edges(graph, ids), sorted(model), edges)


def remove_self_loops(rng, graph, model):
    edges = [edge for edge in by_id(model) if edge[0] != edge[1]]
    return kept(jg.remove_self_loops(graph), sorted(model), edges)


def sort_edges(rng, graph, model):
    return kept(jg.sort_edges(graph), sorted(model), sorted(model.edges(keys=True)))


def remove_nodes(rng, graph, model):
    ids = random_ids(rng, NODES, 2)
    rest = model.subgraph(set(model) - set(ids))
    return kept(jg.remove_nodes(graph, ids), sorted(rest), by_id(rest), ascending(rest))


def subgraph(rng, graph, model):
    ids = random_ids(rng, NODES, NODES).tolist()
    slots = {node: ids.index(node) for node in ids if node in model}
    return kept(jg.subgraph(graph, ids), slots, by_id(model.subgraph(slots)), slots)


def edge_subgraph(rng, graph, model):
    ids = rng.choice([EDGES, *range(model.size() + 2)], 6 * IDS).tolist()
    known = {edge[2]: edge for edge in by_id(model)}
    edges = [known[key] for key in dict.fromkeys(ids) if key in known]
    nodes = sorted(model.edge_subgraph(edges))
    return kept(jg.edge_subgraph(graph, ids), nodes, edges, ascending(nodes))


def reverse(rng, graph, model):
    return jg.reverse(graph), model.reverse()


def to_simple(rng, graph, model):
    merged, pairs = jg.to_simple(graph), sorted(nx.DiGraph(model).edges)
    assert real(merged.counts, 0) == [model.number_of_edges(*pair) for pair in pairs]
    assert real(merged.edge_map, EDGES) == [pairs.index((u, v)) for u, v, _ in by_id(model)]
    return merged.graph, packed(model, pairs)


def to_bidirected(rng, graph, model):
    pairs = sorted(nx.Graph(model).to_directed().edges)
    return at_full_size(jg.to_bidirected(graph).graph), packed(model, pairs)


def merge(rng, graph, model):
    first = max(model, default=-1) + 1
    if first + 2 > NODES:
        return graph, model
    union = jg.merge([graph, jg.Graph.from_edges([0, 1], [1, 1], 2)])
    edges = [*by_id(model), (first, first + 1), (first + 1, first + 1)]
    return at_full_size(union), packed([*model, first, first + 1], edges)


GROWING = [add_nodes, add_edges, add_edges, add_self_loops, to_bidirected, merge]
SHRINKING = [remove_edges, remove_self_loops, remove_nodes, subgraph, edge_subgraph, to_simple]


def within(model, nodes, radius):
    steps = [step for node in nodes for step in model.successors(node)]
    lengths = [nx.single_source_shortest_path_length(model, step, radius - 1) for step in steps]
    return sorted(set().union(*lengths))


def assert_agree(rng, graph, model):
    assert graph.ok and edges_of(graph) == by_id(model)
    assert (graph.num_nodes, graph.num_edges) == (len(model), model.size())
    every = np.arange(NODES + 1)
    assert np.flatnonzero(jg.has_nodes(graph, every)).tolist() == sorted(model)
    lowest = np.full((NODES + 1, NODES + 1), EDGES)
    for u, v, key in model.edges(keys=True):
        lowest[u, v] = min(lowest[u, v], key)
    ids = random_ids(rng, NODES, IDS).tolist()
    present = [node for node in ids if node in model]
    incoming, outgoing = graph.incoming(), graph.outgoing()
    for form in graph, incoming, outgoing:
        np.testing.assert_array_equal(jg.edge_ids(form, every[:, None], every), lowest)
        np.testing.assert_array_equal(jg.has_edges(form, every[:, None], every), lowest < EDGES)
        part = jg.subgraph(form, ids)
        induced = model.subgraph(ids).edges(keys=True)
        wanted = {(ids.index(u), ids.index(v), key) for u, v, key in induced}
        assert sorted(edges_of(part.graph, part.edge_ids)) == sorted(wanted)
    for index, view, degrees, incident, near in [
        (outgoing, model, jg.out_degrees, jg.out_edges, jg.successors),
        (incoming, model.reverse(), jg.in_degrees, jg.in_edges, jg.predecessors),
    ]:
        for form in graph, index:
            wanted = [view.out_degree(node) if node in view else 0 for node in every]
            assert degrees(form).tolist() == wanted[:-1]
            assert degrees(form, ids).tolist() == [wanted[node] for node in ids]
            found = incident(form, ids, max_edges=IDS * EDGES)
            edges = found.graph if view is model else jg.reverse(found.graph)
            rows = [sorted(view.out_edges(node, keys=True)) for node in present]
            assert edges_of(edges, found.edge_ids) == [edge for row in rows for edge in row]
            for radius in 1, 3:
                reached = near(form, ids, radius=radius).indices
                assert real(reached, NODES) == within(view, present, radius)


@pytest.mark.parametrize("seed", range(8))
def test_edits_and_queries_agree_with_networkx(seed):
    rng = np.random.default_rng(seed)
    nodes, ends = int(rng.integers(1, NODES)), rng.random((2, EDGES))
    senders, receivers = (ends * nodes).astype(int)
    mask = (rng.random(EDGES) < 0.5) & (np.arange(EDGES) < 10 * seed)
    graph = jg.Graph.from_edges(senders, receivers, nodes, mask=mask, max_nodes=NODES)
    edges = np.stack([senders, receivers, np.arange(EDGES)], 1)[mask]
    model = model_of(range(nodes), map(tuple, edges.tolist()))
    for _ in range(25):
        assert_agree(rng, graph, model)
        edits = SHRINKING + [reverse, sort_edges] + GROWING * (model.size() < EDGES // 2)
        graph, model = rng.choice(edits)(rng, graph, model)
