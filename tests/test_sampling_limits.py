"""Hubs, corrupt tables and absurd sizes."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from extremes import spoiled
from reference import sampling as reference
from small_graphs import KEY, both_ways, incoming, star
from support import assert_matches, assert_same, raises, random_graph, ready

import jaxgraph as jg

LEAVES = 1_000_000


@pytest.fixture(scope="module")
def hub():
    """Reading node 0's row for each seed or step below would take many minutes."""
    return both_ways(np.zeros(LEAVES, int), np.arange(1, LEAVES + 1), LEAVES + 2)


@pytest.mark.cpu_only
def test_neighbors_of_a_hub(hub):
    seeds, ids = np.zeros(50_000, int), np.arange(2 * LEAVES)
    for adjacency, options in [
        (hub, {}),
        (hub, dict(exclude=[5])),
        (jg.index_by_weight(hub, ids % 2), {}),
        (jg.index_by_time(hub, ids), dict(times=LEAVES // 2)),
    ]:
        edges = np.sort(
            jg.sample_neighbors(KEY, adjacency, seeds, 3, **options).edge_ids.reshape(-1, 3)
        )
        assert (np.diff(edges) > 0).all() and edges.max() < options.get("times", LEAVES)


@pytest.mark.cpu_only
def test_large_fanouts_at_a_hub(hub):
    edges = jg.sample_neighbors(KEY, hub, [0], LEAVES // 2).edge_ids
    assert len(np.unique(edges)) == LEAVES // 2 and abs(np.mean(edges) / LEAVES - 0.5) < 0.01
    weights = np.arange(2 * LEAVES) % 2
    assert (
        jg.sample_neighbors(KEY, hub, [0], LEAVES, replace=True, weights=weights).edge_ids % 2
    ).all()


@pytest.mark.cpu_only
@pytest.mark.parametrize(
    ("p", "q", "returns"), [(1e-12, 1, True), (1, 1e30, True), (1e30, 1e9, False)]
)
def test_walks_through_a_hub(hub, p, q, returns):
    for adjacency in hub, jg.index_by_weight(hub, np.ones(2 * LEAVES)):
        nodes = jg.random_walk(KEY, adjacency, np.arange(1, 5001), 20, p=p, q=q).nodes
        assert (nodes[:, 1::2] == 0).all()
        assert ((nodes[:, 2::2] == nodes[:, :-2:2]) == returns).all()


@pytest.mark.cpu_only
@pytest.mark.parametrize("is_sorted", [False, True])
def test_negatives_of_a_hub(hub, is_sorted):
    drawn = jg.sample_negatives(KEY, dataclasses.replace(hub, sorted=is_sorted), [0] * 50_000, 2)
    assert (drawn.indices == LEAVES + 1).all()


def test_long_rows_are_sorted(rng):
    receivers = rng.permutation(np.repeat([0, 1, 2, 3], [9000, 5, 300, 9500]))
    adjacency = incoming(rng.integers(700, size=len(receivers)), receivers, 700)
    args, options = (KEY, adjacency, [3, 1, 700, 0, 2], (-1,)), dict(sort=True, max_edges=20_000)
    assert_matches(
        jg.sample_subgraph(*args, **options), reference.sample_subgraph(*args, **options)
    )
    times = rng.integers(-40, 40, len(receivers))
    edge_ids = jg.index_by_time(adjacency, times).adjacency.edge_ids
    np.testing.assert_array_equal(edge_ids, np.lexsort((times, receivers)))


def test_hundreds_of_relations():
    relations = {("node", f"kind {i}", "node"): star(2) for i in range(120)}
    block = jg.sample_neighbors(KEY, relations, {"node": [0]}, 2)
    assert all(np.array_equal(ids, [0, 1]) for ids in block.edge_ids.values())


def sample(table, check, fanout=3, **options):
    return jg.sample_subgraph(KEY, table, np.arange(30), (fanout, 2), check=check, **options)


TABLE_USES = {
    "weighted": sample,
    "replacing": lambda table, check: sample(table, check, 40, replace=True, exclude=[3]),
    "walking": lambda table, check: jg.random_walk(
        KEY, table, np.arange(30), 9, p=1e-3, q=1e3, restart=0.1, check=check
    ),
    "temporal": lambda table, check: sample(table, check, times=0.5),
    "recent": lambda table, check: sample(table, check, times=0.5, strategy="recent"),
}


@pytest.mark.parametrize("use", TABLE_USES)
def test_a_corrupt_table_gives_an_error_or_ids_in_range(use, rng):
    build = jg.index_by_time if use in ("temporal", "recent") else jg.index_by_weight
    table, op = build(random_graph(rng, 90, 2700).incoming(), rng.random(2700)), TABLE_USES[use]
    expected, (leaves, tree), errors = ready(op(table, True)), jax.tree.flatten(table), 0
    for place, leaf in enumerate(leaves):
        for share in 0.02, 0.9:
            spoilt = spoiled(rng, leaf, rng.random(leaf.shape) < share)
            bad = tree.unflatten([*leaves[:place], jnp.asarray(spoilt), *leaves[place + 1 :]])
            result = op(bad, False)
            nodes = result.nodes if use == "walking" else result.node_ids
            for ids, size in (np.asarray(nodes), 90), (np.asarray(result.edge_ids), 2700):
                assert ids.min() >= 0 and ids.max() <= size
            try:
                assert_same(ready(op(bad, True)), result)
            except (ValueError, RuntimeError) as error:
                assert "jaxgraph." in str(error) and not result.ok
                errors += 1
            assert_same(op(table, True), expected)
    assert errors >= 3


def test_a_table_of_another_adjacency_is_refused():
    weighted, temporal = jg.index_by_weight(star(2), [1, 2]), jg.index_by_time(star(2), [1, 2])
    for call in (
        lambda: sample(dataclasses.replace(weighted, adjacency=star(40)), True),
        lambda: sample(dataclasses.replace(temporal, adjacency=star(40)), True, times=1),
        lambda: jg.random_walk(KEY, dataclasses.replace(weighted, adjacency=star(40)), [0], 1),
    ):
        with pytest.raises(ValueError, match="does not fit its adjacency"):
            call()
    with pytest.raises(ValueError, match="does not fit its adjacency"):
        sample(dataclasses.replace(weighted, thresholds=jnp.ones(2)), True)


@pytest.mark.parametrize("options", [{}, dict(weights=[1, 2, 3]), dict(exclude=[1])])
def test_the_largest_fanout_costs_only_its_capacity(options):
    args = KEY, star(3), [0] * 4, 2**31 - 1
    assert jg.sample_neighbors(*args, max_edges=12, **options).ok
    with raises(f"max_edges is 12, but the result needs {4 * (2**31 - 1)}"):
        ready(jg.sample_neighbors(*args, max_edges=12, replace=True, **options))


@pytest.mark.parametrize(
    "call",
    [
        lambda a: jg.sample_neighbors(KEY, a, [0], 2**31),
        lambda a: jg.sample_neighbors(KEY, a, [0], 1, max_edges=2**62),
        lambda a: jg.sample_neighbors(KEY, a, [0], 1, max_nodes=2**62),
        lambda a: jg.sample_blocks(
            KEY, a, [0] * 999, (2**31 - 1,) * 4, disjoint=True, replace=True
        ),
        lambda a: jg.sample_negatives(KEY, a, [0] * 2**16, 2**31 - 1),
        lambda a: jg.random_walk(KEY, a, [0] * 2**16, 2**31 - 2),
    ],
)
def test_absurd_sizes_are_refused_while_tracing(call, x64):
    with pytest.raises(ValueError, match=r"jaxgraph\..*(does not fit|make it smaller)"):
        jax.eval_shape(call, star(3))


@pytest.mark.cpu_only
def test_millions_of_neighbors_in_a_large_id_space_are_numbered_in_order(rng):
    """So many give each id an entry of its own in the relabelling's tables."""
    nodes, edges = 2**24 + 1, 5_000_000
    indices = rng.integers(nodes, size=edges, dtype=np.int32)
    adjacency = jg.Adjacency.from_csr([0, edges], indices, num_nodes=(nodes, 1))
    block = jg.sample_neighbors(KEY, adjacency, [0], -1, max_edges=edges)
    labels = np.asarray(block.graph.senders)
    np.testing.assert_array_equal(np.asarray(block.node_ids)[labels], indices)
    assert np.diff(np.maximum.accumulate(labels), prepend=-1).max() == 1
    assert block.needed_nodes == labels.max() + 1 == np.count_nonzero(np.bincount(indices))
