"""Weights, excluded edges and shared draws."""

import itertools

import jax
import numpy as np
import pytest
from reference import sampling as reference
from small_graphs import KEY, draws_for_node_0, incoming, star
from support import assert_frequencies, assert_matches, raises, ready

import jaxgraph as jg

WAYS = ["weights", "table", "labor"]


def weighing(way, adjacency, weights):
    """The adjacency and the options for one way of passing weights."""
    if way == "table":
        return jg.index_by_weight(adjacency, weights), {}
    return adjacency, dict(weights=weights, strategy="labor" if way == "labor" else "random")


def draws(way, weights, fanout, count=3000, **more):
    adjacency, options = weighing(way, star(len(weights)), weights)
    return draws_for_node_0(adjacency, fanout, count, repeats=1, **options, **more)


def successive_odds(weights, k):
    odds = {}
    for order in itertools.permutations(np.flatnonzero(weights).tolist(), k):
        taken = np.asarray(weights, float)[list(order)]
        odds[order] = np.prod(taken / (np.sum(weights) - np.cumsum(taken) + taken))
    return odds


def spread(weights, degree):
    """The weights, evenly among zeros."""
    row = np.zeros(degree)
    row[np.linspace(0, degree - 1, len(weights)).astype(int)] = weights
    return row


@pytest.mark.cpu_only
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(("degree", "weights"), [(5, [1, 2, 3, 6]), (300, [3, 1, 1, 5])])
def test_draws_are_successive(way, degree, weights):
    row = spread(weights, degree)
    assert_frequencies(map(tuple, draws(way, row, 2).tolist()), successive_odds(row, 2))


@pytest.mark.cpu_only
@pytest.mark.parametrize("way", WAYS)
def test_draws_after_one_that_takes_nearly_all_the_weight(way):
    drawn = draws(way, np.array([1, 2, 1e12, 3, 4]), 3)
    assert (drawn[:, 0] == 2).all()
    assert_frequencies(map(tuple, drawn[:, 1:].tolist()), successive_odds([1, 2, 0, 3, 4], 2))


@pytest.mark.cpu_only
@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize(("degree", "fanout"), [(5, 2), (700, 40), (5000, 300)])
def test_draws_with_replacement_are_independent(way, degree, fanout):
    row = spread([1, 2, 500, 5], degree)
    heavy = row.argmax()
    drawn = draws(way, row, fanout, 6000 // fanout, replace=True, exclude=[heavy])
    row[heavy] = 0
    pairs = itertools.product(np.flatnonzero(row).tolist(), repeat=2)
    odds = {(a, b): row[a] * row[b] / 64 for a, b in pairs}
    assert_frequencies(map(tuple, drawn.reshape(-1, 2).tolist()), odds)


@pytest.mark.cpu_only
@pytest.mark.parametrize("strategy", ["random", "labor"])
def test_subsets_of_the_edges_that_are_not_excluded_are_equally_likely(strategy):
    drawn = draws_for_node_0(star(6), 2, 3000, repeats=1, exclude=[4, 6, 1, 4], strategy=strategy)
    odds = dict.fromkeys(itertools.combinations([0, 2, 3, 5], 2), 1 / 6)
    assert_frequencies(map(tuple, np.sort(drawn).tolist()), odds)


@pytest.mark.cpu_only
@pytest.mark.parametrize("is_sorted", [False, True])
def test_labor_draws_parallel_edges_like_any_others(is_sorted):
    neighbors = [1, 1, 1, 2, 3] if is_sorted else [1, 2, 1, 3, 1]
    adjacency = jg.Adjacency.from_csr([0, 5, 5, 5, 5], neighbors, sorted=is_sorted)
    drawn = draws_for_node_0(adjacency, 2, 3000, repeats=1, strategy="labor")
    odds = dict.fromkeys(itertools.combinations(range(5), 2), 1 / 10)
    assert_frequencies(map(tuple, np.sort(drawn).tolist()), odds)


def test_labor_gives_seeds_with_one_row_the_same_neighbors():
    senders, receivers = np.indices((60, 20)).reshape(2, -1)
    args = KEY, incoming(senders, receivers, (60, 20)), np.arange(20), 4
    shared, plain = jg.sample_neighbors(*args, strategy="labor"), jg.sample_neighbors(*args)
    assert shared.graph.num_edges == plain.graph.num_edges == 80
    assert shared.needed_nodes == 4 and plain.needed_nodes > 30


@pytest.mark.parametrize("fanout", [-1, 3, 40, 300])
@pytest.mark.parametrize(
    ("way", "replace"), [(way, False) for way in WAYS] + [(way, True) for way in WAYS[:2]]
)
def test_rows_of_every_length_equal_the_reference(way, replace, fanout, rng):
    """The longest row is shared among threads."""
    degrees = [0, 2, 3, 4, 50, 256, 257, 900, 33_000]
    receivers = rng.permutation(np.repeat(np.arange(len(degrees)), degrees))
    plain = incoming(rng.integers(5000, size=len(receivers)), receivers, 5000)
    weights = np.float32(rng.exponential(size=len(receivers)) * (rng.random(len(receivers)) > 0.3))
    adjacency, options = weighing(way, plain, weights)
    options.update(replace=replace, exclude=np.arange(0, len(receivers), 7), max_edges=25_000)
    seeds = np.arange(len(degrees))
    block = jg.sample_neighbors(KEY, adjacency, seeds, fanout, **options)
    options.update(weights=weights, table=way == "table")
    assert_matches(block, reference.sample_subgraph(KEY, plain, seeds, [fanout], **options))


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("degree", [6, 300, 33_000])
def test_edges_without_weight_do_not_count(way, degree):
    for real in [], [1.0], [1.0, 2.0, 3.0]:
        row = spread(real, degree)
        adjacency, options = weighing(way, star(degree), np.where(row, row, -0.0))
        for fanout in 3, 40:
            block = jg.sample_neighbors(KEY, adjacency, [0], fanout, **options)
            assert block.graph.num_edges == len(real)
            assert sorted(block.edge_ids[: len(real)].tolist()) == np.flatnonzero(row).tolist()


@pytest.mark.cpu_only
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("end", ["smallest_subnormal", "max"])
def test_weights_at_the_ends_of_the_range_keep_their_ratios(way, end, x64):
    limits = np.finfo(np.float64 if x64 else np.float32)
    unit = limits.max / 4 if end == "max" else limits.smallest_subnormal
    weights = np.array([1, 2, 0, 4, 3], limits.dtype) * unit
    drawn = draws(way, weights, 2, 1500)
    assert_frequencies(map(tuple, drawn.tolist()), successive_odds([1, 2, 0, 4, 3], 2))


@pytest.mark.parametrize("way", WAYS)
def test_weights_that_span_the_whole_range_are_drawn_in_order(way):
    with jax.enable_x64():
        drawn = draws(way, np.array([1e-160, 1e308, 0, 5e-324, 1.0, 1e160]), 5, 4)
    assert drawn.tolist() == [[1, 5, 4, 0, 3]] * 4


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
@pytest.mark.parametrize("fanout", [-1, 1, 2, 5, 40])
def test_a_bad_weight(bad, fanout):
    args, options = (KEY, star(4), [0], fanout), dict(weights=[1, 1, 1, bad], max_edges=40)
    with raises(f"sample_neighbors: weights holds {bad}; weights must be finite"):
        ready(jg.sample_neighbors(*args, **options))
    block = jg.sample_neighbors(*args, **options, check=False)
    assert not block.ok and block.graph.num_edges == (fanout if 0 < fanout < 3 else 3)
    assert 3 not in block.edge_ids.tolist()


@pytest.mark.parametrize("bad", [-1, np.nan, np.inf])
def test_a_bad_weight_in_a_table(bad):
    with raises(f"index_by_weight: weights holds {bad}"):
        ready(jg.index_by_weight(star(2), [bad, 1]))
    table = jg.index_by_weight(star(2), [bad, 1], check=False)
    block = jg.sample_neighbors(KEY, table, [0], 3, replace=True)
    assert not block.ok and block.edge_ids.tolist() == [1, 1, 1]


def test_a_bad_excluded_id():
    with raises("exclude holds 4, which is out of range"):
        ready(jg.sample_neighbors(KEY, star(3), [0], 3, exclude=[0, 4]))
    block = jg.sample_neighbors(KEY, star(3), [0], 3, exclude=[0, 4], check=False)
    assert not block.ok and block.edge_ids.tolist() == [1, 2, 3]


@pytest.mark.parametrize("fanout", [4, 40])
@pytest.mark.parametrize("options", [dict(weights=np.arange(50) % 7), dict(exclude=[0, 7, 49])])
def test_a_cut_sample_holds_only_edges_that_may_be_drawn(fanout, options):
    room = fanout + 3
    block = jg.sample_neighbors(
        KEY, star(50), [0, 0], fanout, **options, max_edges=room, check=False
    )
    assert (block.ok, block.needed_edges, block.graph.num_edges) == (False, 2 * fanout, room)
    assert len(set(block.edge_ids[fanout:].tolist())) == 3
    assert not np.isin(block.edge_ids, [0, 7, 49]).any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (dict(weights=[1.0]), r"weights has shape \(1,\); give one for each edge: \(2,\)"),
        (dict(weights=[1j, 2j]), "real numbers"),
        (dict(exclude=[True, False]), "flatnonzero"),
        (dict(strategy="best"), "must be one of"),
        (dict(strategy="labor", replace=True), "never repeats"),
        (dict(strategy="labor", disjoint=True), "share no nodes"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        jg.sample_neighbors(KEY, star(2), [0], 1, **options)


def test_weights_are_given_once_and_for_each_edge():
    with pytest.raises(ValueError, match="has its own weights"):
        jg.sample_neighbors(KEY, jg.index_by_weight(star(2), [1, 2]), [0], 1, weights=[1, 2])
    with pytest.raises(ValueError, match="give one for each edge"):
        jg.index_by_weight(star(2), [1, 2, 3])
