import collections
import itertools
import operator

import jax
import numpy as np
import pytest
from reference import coarsening as reference
from reference.graphs import to_simple
from support import assert_frequencies, assert_matches, raises, random_graph, ready

import jaxgraph as jg

from_edges, match = jg.Graph.from_edges, jg.neighbor_matching
KEY = jax.random.key(0)


def test_to_simple_merges_and_maps():
    merged = jg.to_simple(from_edges([2, 0, 2, 1], [0, 2, 0, 1], 3))
    assert merged.graph.senders.tolist() == [0, 1, 2, 3]
    assert merged.graph.receivers.tolist() == [2, 1, 0, 3]
    assert (merged.counts.tolist(), merged.edge_map.tolist()) == ([1, 1, 2, 0], [2, 0, 2, 1])


def test_to_simple_does_not_overflow_32_bits():
    assert jg.to_simple(from_edges([0, 32768], [9, 9], 131072)).graph.num_edges == 2


def test_to_simple_on_a_heterogeneous_graph():
    likes, knows = ("user", "likes", "item"), ("user", "knows", "user")
    merged = jg.to_simple({likes: from_edges([1, 1], [4, 4], (3, 9)), knows: from_edges([], [], 3)})
    assert (merged[likes].graph.num_nodes, merged[knows].graph.num_nodes) == ((3, 9), 3)
    assert (merged[likes].counts.tolist(), merged[likes].edge_map.tolist()) == ([2, 0], [0, 0])


def test_weights_follow_edge_ids(x64):
    graph = from_edges([2, 0, 1], [3, 1, 2], 4)
    assert match(graph, [1, 1, 9]).labels.tolist() == [0, 1, 1, 2]
    assert match(graph, [1, 1, 9], relabel=False).labels.tolist() == [0, 1, 1, 3]
    assert match(graph, [-0.0, -0.0, 1e-30]).labels.tolist() == [0, 1, 1, 2]
    assert match(graph, [np.inf, 1, 1e38]).labels.tolist() == [0, 0, 1, 1]


def test_float64_weights_keep_all_their_digits():
    with jax.enable_x64():
        graph = from_edges([0, 1], [1, 2], 3)
        assert match(graph, [1, 1 + 1e-12]).labels.tolist() == [0, 1, 1]
        assert match(graph, [1 + 1e-12, 1]).labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize("key", [None, KEY])
@pytest.mark.parametrize("bad", [-1, np.nan, -np.inf])
def test_a_bad_weight_is_refused_unless_its_edge_is_padding(bad, key, x64):
    graph = from_edges([0, 2], [1, 3], 4)
    with raises(f"neighbor_matching: weights holds {bad}"):
        ready(match(graph, [1.0, bad], key=key))
    unchecked = match(graph, [1.0, bad], key=key, check=False)
    assert (unchecked.labels.tolist(), unchecked.ok) == ([0, 0, 1, 2], False)
    assert match(from_edges([0, 2], [1, 3], 4, mask=[1, 0]), [1.0, bad], key=key).ok


@pytest.mark.parametrize("key", [None, KEY])
@pytest.mark.parametrize("nodes", [0, 1, 3])
def test_no_edges(nodes, key):
    graph = from_edges([], [], nodes)
    assert match(graph, key=key).labels.tolist() == list(range(nodes))
    assert jg.coarsen(graph, match(graph, key=key)).graph.num_nodes == nodes


@pytest.mark.parametrize("key", [None, KEY])
def test_long_chains_and_hubs(key):
    ids = np.arange(20_000)
    for graph in (
        from_edges(ids[:-1], ids[1:], len(ids)),
        from_edges(ids[1:] * 0, ids[1:], len(ids)),
    ):
        weights = np.float32(ids[1:])
        assert_matches(
            match(graph, weights, key=key), reference.neighbor_matching(graph, weights, key)
        )


@pytest.mark.parametrize("key", [None, KEY])
def test_a_dense_multigraph_with_tied_weights(rng, key):
    graph = from_edges(*rng.integers(40, size=(2, 6000)), 40)
    weights = rng.choice(np.float32([-0.0, 0, 1, np.inf]), 6000, p=[0.5, 0.4, 0.09, 0.01])
    assert_matches(match(graph, weights, key=key), reference.neighbor_matching(graph, weights, key))


@pytest.mark.parametrize("edges", [3000, 40_000])
def test_float64_weights_that_differ_in_their_last_digits(rng, edges):
    weights = rng.choice([0, 1e-300, 0.3, 7], edges) * (1 + rng.integers(99, size=edges) * 2.0**-50)
    with jax.enable_x64():
        graph = from_edges(*rng.integers(edges // 8, size=(2, edges)), edges // 8)
        assert_matches(match(graph, weights), reference.neighbor_matching(graph, weights))


@pytest.mark.parametrize("edges", [50, 40_000])
def test_a_batch_of_short_and_of_long_sorts(rng, edges):
    graphs = [from_edges(*rng.integers(300, size=(2, edges)), 300) for _ in range(2)]
    batch = jax.vmap(jg.to_simple)(jax.tree.map(lambda *arrays: np.stack(arrays), *graphs))
    for item, graph in enumerate(graphs):
        assert_matches(jax.tree.map(operator.itemgetter(item), batch), to_simple(graph))


def exact_matching_odds(edges, weights, nodes):
    """Over every order of the nodes, and every choice among equally heavy free neighbors."""
    odds = collections.Counter()

    def visit(order, labels, chance):
        if not order:
            odds[tuple(labels.get(v, v) for v in range(nodes))] += chance
            return
        v = order[0]
        free = {
            a + b - v: w
            for (a, b), w in zip(edges, weights, strict=True)
            if v in (a, b) and a not in labels and b not in labels
        }
        best = [u for u, w in free.items() if w == max(free.values())]
        for u in best or [v]:
            label = {} if u == v else {u: min(u, v), v: min(u, v)}
            visit(order[1:], labels | label, chance / max(len(best), 1))

    orders = list(itertools.permutations(range(nodes)))
    for order in orders:
        visit(order, {}, 1 / len(orders))
    return odds


@pytest.mark.cpu_only
@pytest.mark.parametrize("weights", [None, [1, 2, 2, 1, 3, 2, 1]])
def test_whole_matchings_have_the_odds_of_a_random_order(weights):
    edges = [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 1), (1, 0)]
    graph, keys = from_edges(*np.transpose(edges), 5), jax.random.split(KEY, 3000)
    labels = jax.vmap(lambda key: match(graph, weights, key=key, relabel=False).labels)(keys)
    assert_frequencies(
        map(tuple, labels.tolist()), exact_matching_odds(edges, weights or [1] * 7, 5)
    )


def test_capacities_below_at_and_above_the_need(rng):
    graph = random_graph(rng, 30, 90)
    clusters = match(graph)
    count, edges = int(clusters.count), int(jg.coarsen(graph, clusters).needed_edges)
    for spare in -1, 0, 1:
        room = {"max_clusters": count + spare}
        assert_matches(
            match(graph, **room, check=False), reference.neighbor_matching(graph, **room)
        )
        room = {"max_edges": edges + spare}
        result = jg.coarsen(graph, clusters, **room, check=False)
        assert_matches(result, reference.coarsen(graph, clusters, **room))
    with raises(f"max_clusters is {count - 1}, but the result needs {count}"):
        ready(match(graph, max_clusters=count - 1))
    with raises(f"coarsen: max_edges is 0, but the result needs {edges}"):
        ready(jg.coarsen(graph, clusters, max_edges=0))


def test_shapes_shrink_level_by_level():
    @jax.jit
    def pyramid(graph):
        for slots in 4, 2, 1:
            weights = 1.0 * (graph.senders // 2 == graph.receivers // 2)
            graph = jg.coarsen(graph, match(graph, weights, max_clusters=slots)).graph
        return graph

    top = pyramid(from_edges(np.arange(7), np.arange(1, 8), 8))
    assert (top.max_nodes, top.num_nodes, top.num_edges, top.ok) == (1, 1, 0, True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda g: match(g, [1.0, 2.0]), "one for each edge"),
        (lambda g: match(g, relabel=False, max_clusters=2), "needs relabel=True"),
        (lambda g: match(from_edges([0], [0], (1, 1))), "bipartite"),
        (lambda g: jg.coarsen(g, match(from_edges([], [], 5))), "made for"),
        (lambda g: jg.coarsen(g, [0, 0]), "must be a Clusters"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(from_edges([0], [1], 2))
