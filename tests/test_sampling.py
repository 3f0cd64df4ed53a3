import itertools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from reference import sampling as reference
from small_graphs import KEY, draws_for_node_0, incoming, star
from support import (
    assert_frequencies,
    assert_matches,
    assert_same,
    raises,
    random_graph,
    ready,
)

import jaxgraph as jg


def draws(degree, fanout, count, **options):
    return draws_for_node_0(star(degree), fanout, count, **options)


@pytest.mark.cpu_only
@pytest.mark.parametrize(("degree", "fanout"), [(2, 1), (5, 2), (6, 3), (6, 5), (66, 1), (66, 65)])
def test_every_subset_is_equally_likely(degree, fanout):
    subsets = list(itertools.combinations(range(degree), fanout))
    drawn = np.sort(draws(degree, fanout, 3000)).tolist()
    assert_frequencies(map(tuple, drawn), dict.fromkeys(subsets, 1 / len(subsets)))


@pytest.mark.cpu_only
@pytest.mark.parametrize(("degree", "fanout"), [(70, 20), (90, 45), (301, 140)])
def test_subsets_of_long_rows_are_unbiased_at_both_ends(degree, fanout):
    watched, drawn = [0, 1, degree - 2, degree - 1], draws(degree, fanout, 3000)
    odds = {}
    for pattern in itertools.product([False, True], repeat=4):
        inside = sum(pattern)
        ways = np.prod(fanout - np.arange(inside)) * np.prod(
            degree - fanout - np.arange(4 - inside)
        )
        odds[pattern] = ways / np.prod(degree - np.arange(4))
    assert_frequencies((tuple(np.isin(watched, row).tolist()) for row in drawn), odds)
    assert np.all(np.diff(np.sort(drawn)) > 0)


@pytest.mark.cpu_only
def test_draws_with_replacement_are_independent():
    sequences = list(itertools.product(range(3), repeat=3))
    drawn = draws(3, 3, 3000, replace=True).tolist()
    assert_frequencies(map(tuple, drawn), dict.fromkeys(sequences, 1 / 27))


def test_a_repeated_seed_keeps_its_row_and_maps_to_its_first_slot():
    block = jg.sample_neighbors(KEY, incoming([0, 1], [1, 0], 2), [1, 1, 0], 1)
    assert block.node_ids[:3].tolist() == [1, 1, 0]
    assert (block.graph.senders.tolist(), block.graph.receivers.tolist()) == ([2, 2, 0], [0, 1, 2])


def test_padded_seed_slots_are_never_reused(rng):
    adjacency, seeds = incoming(*rng.integers(200, size=(2, 2000)), 200), np.r_[:12, [200] * 52]
    blocks = jg.sample_blocks(KEY, adjacency, seeds, (2, 2))
    for block in *blocks, jg.sample_subgraph(KEY, adjacency, seeds, (2, 2)):
        np.testing.assert_array_equal(block.node_ids[:64], seeds)
        assert not block.graph.node_mask[12:64].any() and not block.seed_mask[12:64].any()
    np.testing.assert_array_equal(blocks[0].seed_mask, blocks[1].graph.node_mask)


@pytest.mark.parametrize("replace", [False, True])
def test_nothing_to_draw(replace):
    for adjacency, seeds, fanout in [
        (star(2), [1], 3),
        (star(2), [3, 3], 3),
        (star(2), [], 3),
        (star(2), [0], 0),
        (incoming([], [], 2), [1], 3),
        (incoming([], [], 0), [0], 3),
    ]:
        for block in jg.sample_blocks(KEY, adjacency, seeds, (fanout, fanout), replace=replace):
            assert block.ok and block.graph.num_edges == 0 and not block.indptr.any()


@pytest.mark.parametrize("bad", [-1, 5, 2**31 - 1])
def test_a_bad_seed(bad):
    with raises(f"sample_blocks: seeds holds {bad}"):
        ready(jax.jit(lambda s: jg.sample_blocks(KEY, star(3), s, (2, 2)))(jnp.array([0, bad])))
    block = jg.sample_neighbors(KEY, star(3), [bad, 0], 2, check=False)
    assert (block.ok, block.seed_mask.tolist(), block.graph.num_edges) == (False, [False, True], 2)


@pytest.mark.parametrize("fanouts", [(4,), (3, 2)])
@pytest.mark.parametrize("name", ["max_nodes", "max_edges"])
def test_capacities_below_at_and_above_the_need(name, fanouts, rng):
    args = KEY, random_graph(rng, 80, 700).incoming(), [0, 3, 80, 3, 9], fanouts
    whole = jg.sample_subgraph(*args)
    need = int(getattr(whole, name.replace("max", "needed")))
    for room in need, need + 1:
        rooms = {"max_edges": whole.graph.max_edges, name: room}
        assert_matches(
            jg.sample_subgraph(*args, **rooms), reference.sample_subgraph(*args, **rooms)
        )
    with raises(f"{name} is {need - 1}, but the result needs {need}"):
        ready(jg.sample_subgraph(*args, **{name: need - 1}))

    graph = args[1].to_graph()
    for room in need - 1, 6:
        cut = jg.sample_subgraph(*args, **{name: room}, check=False)
        assert not cut.ok and room < getattr(cut, name.replace("max", "needed")) <= need
        n = int(cut.graph.num_edges)
        assert cut.graph.edge_mask[:n].all() and cut.graph.node_mask[cut.graph.senders[:n]].all()
        ids = cut.edge_ids[:n]
        np.testing.assert_array_equal(cut.node_ids[cut.graph.senders[:n]], graph.senders[ids])
        np.testing.assert_array_equal(cut.node_ids[cut.graph.receivers[:n]], graph.receivers[ids])
        if cut.indptr is not None:
            np.testing.assert_array_equal(
                cut.indptr, np.searchsorted(cut.graph.receivers, np.r_[:6])
            )


def test_the_error_of_a_batch_gives_its_largest_need():
    sample = jax.vmap(lambda seeds: jg.sample_neighbors(KEY, star(5), seeds, -1, max_edges=4))
    with raises("needs 10"):
        ready(sample(jnp.array([[0, 1], [0, 0], [1, 1]])))


def test_a_large_id_space_and_long_rows(rng, x64):
    """These take the hashed relabelling, and the loop that spreads whole rows over threads."""
    nodes = 2**24 + 9
    indices = rng.choice(rng.integers(nodes, size=3000), 9000)
    adjacency = jg.Adjacency.from_csr([0, 5000, 5000, 7000, 9000], indices, num_nodes=(nodes, 4))
    for fanout in 3, 2500:
        args = KEY, adjacency, [2, 0, 1, 4, 3]
        assert_matches(
            jg.sample_neighbors(*args, fanout), reference.sample_subgraph(*args, [fanout])
        )


def test_mixed_id_widths():
    with jax.enable_x64():
        adjacency = jg.Adjacency.from_csr(np.int64([0, 2, 3]), np.int32([1, 0, 0]))
        block = jg.sample_neighbors(KEY, adjacency, np.int64([1]), 2)
        assert (block.node_ids.dtype, block.edge_ids.dtype) == (np.int32, np.int64)
        assert block.edge_ids.tolist() == [2, 3]
        with raises("seeds holds 4294967297"):
            ready(jg.sample_neighbors(KEY, adjacency, jnp.array([2**32 + 1]), 2))


def test_every_kind_of_key():
    expected = jg.sample_neighbors(jax.random.key(3), star(9), [0], 4)
    assert_same(jg.sample_neighbors(jax.random.PRNGKey(3), star(9), [0], 4), expected)
    assert jg.sample_neighbors(jax.random.key(3, impl="rbg"), star(9), [0], 4).graph.num_edges == 4


@pytest.mark.cpu_only
def test_a_shared_graph_is_not_copied(rng):
    adjacency = incoming(*rng.integers(100_000, size=(2, 1_000_000)), 100_000)
    sample = jax.vmap(lambda *args: jg.sample_blocks(*args, (3, 3)), (0, None, None))
    program = jax.jit(sample).lower(jax.random.split(KEY, 8), adjacency, np.r_[:20]).compile()
    memory = program.memory_analysis()
    assert memory.temp_size_in_bytes + memory.output_size_in_bytes < 100_000


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda a: jg.sample_neighbors(KEY, a.to_graph(), [0], 1), r"graph.incoming\(\)"),
        (lambda a: jg.sample_neighbors(KEY, a, [0], -1), "needs max_edges"),
        (lambda a: jg.sample_neighbors(KEY, a, [0, 1], 1, max_nodes=1), "seeds alone take 2"),
        (lambda a: jg.sample_neighbors(KEY, a, [0] * 4, 2**30), "does not fit int32"),
        (lambda a: jg.sample_neighbors(KEY, a, [True], 1), "flatnonzero"),
        (lambda a: jg.sample_neighbors(jax.random.split(KEY), a, [0], 1), "one key"),
        (lambda a: jg.sample_blocks(KEY, a, [0], 3), "one for each hop"),
        (lambda a: jg.sample_blocks(KEY, a, [0], (1, 1), max_nodes=9), "each of the 2 fanouts"),
        (lambda a: jg.sample_blocks(KEY, incoming([], [], (1, 1)), [0], (1, 1)), "one hop only"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call(star(2))
