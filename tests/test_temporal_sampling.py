"""Samples in which each seed has its own time, or its own copy of the graph."""

import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from reference import sampling as reference
from small_graphs import KEY, draws_for_node_0, incoming, star
from support import assert_frequencies, assert_matches, raises, random_graph, ready

import jaxgraph as jg


@pytest.mark.cpu_only
def test_subsets_of_the_earlier_edges_are_equally_likely():
    index = jg.index_by_time(star(7), [3, 5, -2, 9, 4, 5, 4])
    drawn = np.sort(draws_for_node_0(index, 2, 3000, times=5))
    odds = dict.fromkeys(itertools.combinations([0, 2, 4, 6], 2), 1 / 6)
    assert_frequencies(map(tuple, drawn.tolist()), odds)


@pytest.mark.cpu_only
def test_weights_follow_edge_ids_into_the_past():
    index = jg.index_by_time(star(4), [3.5, 9, 1, 2])
    drawn = draws_for_node_0(index, 1, 3000, times=4, weights=[1, 50, 2, 5])
    assert_frequencies(drawn.ravel().tolist(), {0: 1 / 8, 2: 2 / 8, 3: 5 / 8})


def test_recent_takes_the_newest_first_and_the_later_id_of_a_tie():
    args = KEY, jg.index_by_time(star(6), [3, 7, 3, 1, 5, 4]), [0, 0, 0], 3
    block = jg.sample_neighbors(*args, times=[5, 1, 2], strategy="recent")
    assert (block.edge_ids[:4].tolist(), block.indptr.tolist()) == ([5, 2, 0, 3], [0, 3, 3, 4])
    block = jg.sample_neighbors(*args, times=5, strategy="recent", exclude=[2])
    assert block.edge_ids.tolist() == [5, 0, 3] * 3


@pytest.mark.parametrize("sampler", [jg.sample_blocks, jg.sample_subgraph])
def test_a_seed_keeps_its_own_time_through_every_hop(sampler):
    """Both seeds reach node 2, and only the later one may go on from it."""
    index = jg.index_by_time(incoming([2, 2, 3], [0, 1, 2], 4), [1, 1, 6])
    block = sampler(KEY, index, [0, 1], (2, 2), times=[5, 9])
    block = block[0] if isinstance(block, tuple) else block
    assert block.needed_nodes == 5
    assert block.node_ids[:5].tolist() == [0, 1, 2, 2, 3]
    assert block.owners[:6].tolist() == [0, 1, 0, 1, 1, 2]


@pytest.mark.parametrize("kind", [int, float])
def test_rows_are_ordered_by_time_and_then_by_id(kind, rng, x64):
    dtype = jax.dtypes.canonicalize_dtype(kind)
    if kind is int:
        ends = [np.iinfo(dtype).min, np.iinfo(dtype).max, np.iinfo(dtype).max - 1, -1, 0]
    else:
        ends = [-np.inf, np.inf, -0.0, 0.0, np.finfo(dtype).smallest_subnormal, 1 + 2.0**-40]
    graph = random_graph(rng, 400, 9000)
    times = np.r_[np.array(ends, dtype), rng.integers(-50, 50, 20).astype(dtype)]
    times = rng.choice(times, 9000)
    index, real = jg.index_by_time(graph.incoming(), times), np.flatnonzero(graph.edge_mask)
    order = real[np.lexsort((times[real], np.asarray(graph.receivers)[real]))]
    np.testing.assert_array_equal(index.adjacency.edge_ids[: len(real)], order)
    np.testing.assert_array_equal(index.adjacency.indices[: len(real)], graph.senders[order])
    np.testing.assert_array_equal(index.times[: len(real)], times[order])


def test_nanosecond_times_are_compared_exactly_or_refused():
    now = 1_700_000_000_000_000_000
    with jax.enable_x64():
        index = jg.index_by_time(star(3), np.array([now + 1, now - 1, now]))
        assert jg.sample_neighbors(KEY, index, [0], 2, times=now).edge_ids.tolist() == [1, 3]
    for times in np.array([0, 0, now]), np.array([0, 0, 1.7e9 + 1]):
        with pytest.raises(ValueError, match="subtract the earliest time"):
            jg.index_by_time(star(3), times)


def test_a_time_that_is_not_a_number():
    with raises("index_by_time: times holds nan; give each edge a time"):
        ready(jg.index_by_time(star(2), [np.nan, 0]))
    index = jg.index_by_time(star(2), [np.nan, 0], check=False)
    block = jg.sample_neighbors(KEY, index, [0], 2, times=np.inf)
    assert not block.ok and block.edge_ids.tolist() == [1, 2]

    args = KEY, jg.index_by_time(star(2), [1, 0]), [0, 3], 2
    with raises("times holds nan; give each seed a time"):
        ready(jg.sample_neighbors(*args, times=jnp.array([np.nan, 5])))
    assert jg.sample_neighbors(*args, times=[5, np.nan]).graph.num_edges == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: jg.index_by_time(star(2), [1]), r"one for each edge: \(2,\)"),
        (lambda t: jg.index_by_time(star(2), np.zeros(2, "M8[s]")), "time since a start"),
        (lambda t: jg.sample_neighbors(KEY, t, [0], 1, times=[1, 2]), "one for each seed"),
        (lambda t: jg.sample_neighbors(KEY, t, [0], 1), "pass times="),
        (lambda t: jg.sample_neighbors(KEY, star(2), [0], 1, times=1), "index_by_time"),
        (lambda t: jg.sample_neighbors(KEY, star(2), [0], 1, strategy="recent"), "needs times="),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(jg.index_by_time(star(2), [1, 2]))


@pytest.mark.parametrize("sampler", ["sample_blocks", "sample_subgraph"])
def test_disjoint_samples_in_a_large_id_space_equal_the_reference(sampler, rng):
    """Pairs of a seed and a node are too many here for a table of them all."""
    ends = rng.integers(600, size=(2, 5000)) * 64
    args = KEY, incoming(*ends, 40_000), np.r_[rng.choice(ends[1], 700), 40_000], (4, 4)
    block = getattr(jg, sampler)(*args, disjoint=True)
    assert_matches(block, getattr(reference, sampler)(*args, disjoint=True))


def test_no_edge_joins_two_owners_even_when_the_sample_is_cut(rng):
    args = KEY, random_graph(rng, 40, 400).incoming(), [0, 0, 40, 3], (3, 3)
    whole = jg.sample_subgraph(*args, disjoint=True)
    for block in whole, jg.sample_subgraph(*args, disjoint=True, max_nodes=15, check=False):
        graph, real = block.graph, np.asarray(block.graph.edge_mask)
        owners = np.asarray(block.owners)
        assert owners[:4].tolist() == [0, 1, 4, 3] and real.any()
        np.testing.assert_array_equal(owners[graph.senders[real]], owners[graph.receivers[real]])
    assert not block.ok and block.needed_nodes > 15
