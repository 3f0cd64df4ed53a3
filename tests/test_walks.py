import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from reference import walks as reference
from small_graphs import KEY, both_ways
from support import assert_frequencies, assert_matches, assert_same, raises, ready

import jaxgraph as jg


def kite():
    """From 1, after 0: two edges lead back, one to 0's neighbor 2, and two elsewhere."""
    return both_ways([0, 0, 0, 1, 1, 1], [1, 1, 2, 2, 3, 4], 5)


def step_odds(graph, weights, previous, node, p, q):
    """The chance of each edge, from the definition."""
    senders, receivers = np.asarray(graph.senders), np.asarray(graph.receivers)
    odds = np.where(senders == node, np.float64(weights), 0)
    if previous is not None:
        near = np.isin(receivers, receivers[senders == previous])
        odds *= np.where(receivers == previous, 1 / p, np.where(near, 1, 1 / q))
    return odds / odds.sum()


def assert_edge_frequencies(edges, odds, labels):
    """Edges with one label are counted together, and those that are all but impossible as never."""
    totals = np.bincount(labels, odds)
    likely = np.flatnonzero(totals > 1e-7)
    shares = totals[likely] / totals[likely].sum()
    if len(likely) == 1:
        assert (labels[edges] == likely).all()
    else:
        assert_frequencies(labels[edges].tolist(), dict(zip(likely.tolist(), shares, strict=True)))


@pytest.mark.cpu_only
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("p", "q"), [(1, 1), (0.5, 2), (4, 0.25), (30, 40), (1e-30, 1), (1e30, 1e30), (1, 1e-300)]
)
def test_steps_have_the_odds_of_node2vec(p, q, weighted):
    weights = np.array([3, 1, 0, 2, 1, 4, 1, 2, 5, 1, 1, 1]) if weighted else None
    walks = jg.random_walk(KEY, kite(), [0] * 9000, 2, p=p, q=q, weights=weights)
    graph, edges = kite().to_graph(), np.asarray(walks.edge_ids)
    weights, labels = weights if weighted else np.ones(12), np.arange(12)
    assert_edge_frequencies(edges[:, 0], step_odds(graph, weights, None, 0, p, q), labels)
    second = edges[np.asarray(walks.nodes[:, 1]) == 1, 1]
    assert_edge_frequencies(second, step_odds(graph, weights, 0, 1, p, q), labels)


def hub(rng, weighted):
    """Node 1 is joined to every node, twice to 0 and 2, and node 0 also to 2, 3 and itself."""
    first, second = np.r_[0, 0, 0, 0, 0, 1, [1] * 600], np.r_[0, 1, 2, 2, 3, 2, 0, 2:601]
    weights = np.float32(rng.integers(1, 4, 2 * len(first))) if weighted else None
    return both_ways(first, second, 601), weights


@pytest.mark.cpu_only
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("p", "q"), [(0.5, 200), (0.005, 1), (1e9, 1e9), (1e-9, 1e-6)])
def test_steps_from_a_hub_have_the_odds_of_node2vec(p, q, weighted, rng):
    adjacency, weights = hub(rng, weighted)
    walks = jg.random_walk(KEY, adjacency, [0] * 20_000, 2, p=p, q=q, weights=weights)
    graph, second = adjacency.to_graph(), walks.edge_ids[walks.nodes[:, 1] == 1, 1]
    odds = step_odds(graph, weights if weighted else np.ones(graph.max_edges), 0, 1, p, q)
    receivers = np.asarray(graph.receivers)
    labels = np.where(receivers < 4, 3 + np.arange(graph.max_edges), receivers // 300)
    assert_edge_frequencies(np.asarray(second), odds, labels)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_walks_through_a_hub_equal_the_reference(weighted, is_sorted, rng):
    adjacency, weights = hub(rng, weighted)
    args = KEY, dataclasses.replace(adjacency, sorted=is_sorted), [0, 2, 9] * 4, 8
    options = dict(p=0.25, q=256.0, weights=weights)
    assert_matches(jg.random_walk(*args, **options), reference.random_walk(*args, **options))


@pytest.mark.cpu_only
def test_restarts_have_their_chance_and_no_edge():
    path = jg.Graph.from_edges([0, 1], [1, 2], 3).outgoing()
    walks = jg.random_walk(KEY, path, [0] * 3000, 2, restart=0.25)
    odds = {(0, 0): 1 / 16, (0, 1): 3 / 16, (1, 0): 3 / 16, (1, 2): 9 / 16}
    assert_frequencies(map(tuple, walks.nodes[:, 1:].tolist()), odds)
    np.testing.assert_array_equal(walks.edge_ids == 2, walks.nodes[:, 1:] == 0)


def test_a_walk_ends_in_padding():
    adjacency = jg.Graph.from_edges([1], [0], 3).outgoing()
    walks = jg.random_walk(KEY, adjacency, [0, 1, 2, 3], 2)
    assert walks.nodes.tolist() == [[0, 3, 3], [1, 0, 3], [2, 3, 3], [3, 3, 3]]
    assert walks.edge_ids.tolist() == [[1, 1], [0, 1], [1, 1], [1, 1]]
    assert walks.count.tolist() == [1, 2, 1, 0]
    assert jg.random_walk(KEY, adjacency, [1], 2, weights=[0.0]).count.tolist() == [1]
    assert jg.random_walk(KEY, adjacency, [1], 0).nodes.tolist() == [[1]]


def test_a_table_gives_the_same_walks_as_its_weights():
    weights = np.arange(12.0)
    assert_same(
        jg.random_walk(KEY, jg.index_by_weight(kite(), weights), [0, 1], 9),
        jg.random_walk(KEY, kite(), [0, 1], 9, weights=weights),
    )


@pytest.mark.parametrize("bad", [-1, 6, 2**31 - 1])
def test_a_bad_start_spoils_only_its_own_item(bad):
    with raises(f"random_walk: starts holds {bad}"):
        ready(jg.random_walk(KEY, kite(), [0, bad], 2))
    walk = jax.vmap(lambda starts: jg.random_walk(KEY, kite(), starts, 2, check=False))
    walks = walk(jnp.array([[0, 1], [bad, 0], [1, 1]]))
    assert walks.ok.tolist() == [True, False, True]
    assert walks.count.tolist() == [[3, 3], [0, 3], [3, 3]]


@pytest.mark.parametrize(
    ("name", "bad"), [("p", 0.0), ("q", -1.0), ("p", np.inf), ("q", np.nan), ("restart", 1.5)]
)
def test_a_bad_parameter_whether_traced_or_not(name, bad):
    def walk(value, check=True):
        return jg.random_walk(KEY, kite(), [0], 3, **{name: value}, check=check)

    for call in walk, jax.jit(walk):
        with raises(f"random_walk: {name} is .*; it must be"):
            ready(call(bad))
    assert jax.vmap(lambda x: walk(x, False))(jnp.array([0.5, bad])).ok.tolist() == [True, False]


def test_bad_weights():
    with raises("random_walk: weights holds nan"):
        ready(jg.random_walk(KEY, kite(), [0], 2, weights=np.r_[np.nan, :11]))
    with pytest.raises(ValueError, match=r"one for each edge: \(12,\)"):
        jg.random_walk(KEY, kite(), [0], 2, weights=np.ones(5))
