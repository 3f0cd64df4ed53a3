"""Queries, edits, removal and subgraphs: edge cases and errors."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from reference import structure as reference
from support import assert_matches, assert_same, cpu_limits, raises, random_graph, ready

import jaxgraph as jg


@pytest.fixture
def graph():
    return jg.Graph.from_edges([0, 0, 1, 3], [1, 2, 2, 0], 4)


@pytest.fixture
def bipartite():
    return jg.Graph.from_edges([0, 4, 4], [1, 0, 1], (5, 2))


def pairs(graph):
    real = np.asarray(graph.edge_mask)
    return list(zip(graph.senders[real].tolist(), graph.receivers[real].tolist(), strict=True))


@pytest.mark.parametrize("ids", [[1], [1, 1, 1, 1, 1], [4, 1], 1, np.array([[1]], np.uint8)])
def test_removal_takes_repeats_and_padding(graph, ids):
    assert jg.remove_edges(graph, ids).edge_ids.tolist() == [0, 2, 3, 4]
    index = graph.outgoing()
    for edge_ids in None, index.edge_ids:
        csr = jg.Adjacency.from_csr(index.indptr, index.indices, edge_ids, direction="out")
        rest = jg.remove_edges(csr, ids)
        assert rest.edge_ids.tolist() == [0, 2, 3, 4]
        assert rest.indptr.tolist() == [0, 1, 2, 2, 3]
        assert pairs(rest.to_graph()) == [(0, 1), (1, 2), (3, 0)]


def test_membership_is_false_for_any_bad_id(graph):
    bad = [-1, 4, 5, 2**31 - 1, 2**32, 2**70, -(2**32)]
    for form in graph, graph.incoming():
        assert jg.has_nodes(form, [0, *bad]).tolist() == [True] + [False] * len(bad)
        assert jg.has_edges(form, [0, *bad], 1).tolist() == [True] + [False] * len(bad)
        assert not jg.has_edges(form, 3, bad).any()


BAD_IDS = [
    ("edge_ids", "senders", lambda g, bad, **kw: jg.edge_ids(g, bad, 1, **kw)),
    ("edge_ids", "receivers", lambda g, bad, **kw: jg.edge_ids(g.outgoing(), 0, bad, **kw)),
    ("in_degrees", "ids", jg.in_degrees),
    ("out_degrees", "ids", lambda g, bad, **kw: jg.out_degrees(g.outgoing(), bad, **kw)),
    ("in_edges", "ids", lambda g, bad, **kw: jg.in_edges(g, bad, max_edges=9, **kw)),
    ("out_edges", "ids", lambda g, bad, **kw: jg.out_edges(g, bad, max_edges=9, **kw)),
    ("predecessors", "ids", jg.predecessors),
    ("successors", "ids", jg.successors),
    ("unique", "ids", lambda g, bad, **kw: jg.unique(bad, 4, **kw)[0]),
    ("remove_edges", "edge_ids", jg.remove_edges),
    ("remove_edges", "edge_ids", lambda g, bad, **kw: jg.remove_edges(g.incoming(), bad, **kw)),
    ("remove_nodes", "node_ids", jg.remove_nodes),
    ("subgraph", "node_ids", jg.subgraph),
    ("subgraph", "node_ids", lambda g, bad, **kw: jg.subgraph(g.incoming(), bad, **kw)),
    ("edge_subgraph", "edge_ids", jg.edge_subgraph),
    ("add_edges", "senders", lambda g, bad, **kw: jg.add_edges(g, bad, 1, **kw)),
    ("add_edges", "receivers", lambda g, bad, **kw: jg.add_edges(g, 1, bad, **kw)),
]


@pytest.mark.parametrize(("op", "argument", "call"), BAD_IDS)
def test_a_bad_id_raises_or_counts_as_padding(graph, op, argument, call):
    padded = call(graph, [0, 4], check=False)
    for bad in -1, 5, 2**31 - 1:
        with raises(f"{op}: {argument} holds {bad}"):
            ready(call(graph, [0, bad]))
        result = call(graph, [0, bad], check=False)
        assert not getattr(result, "ok", False)
        for (path, leaf), wanted in zip(
            jax.tree.leaves_with_path(result), jax.tree.leaves(padded), strict=True
        ):
            if "status" not in jax.tree_util.keystr(path):
                assert_same(leaf, wanted)


def test_a_graph_grows_inside_scan():
    def grow(capacity):
        def step(graph, node):
            graph = jg.add_nodes(graph, 1, max_nodes=capacity, check=False)
            return jg.add_edges(graph, node, node - 1, max_edges=8, check=False), None

        empty = jg.Graph.from_edges([0] * 8, [0] * 8, 1, mask=[False] * 8, max_nodes=capacity)
        return jax.lax.scan(step, empty, jnp.arange(1, 6))[0]

    assert grow(6).ok and pairs(grow(6)) == [(node, node - 1) for node in range(1, 6)]
    assert not grow(3).ok and grow(3).needed_nodes == 6


def test_an_edge_needs_nodes_that_exist():
    graph = jg.Graph.from_edges([0], [1], 2, max_nodes=5)
    with raises("receivers holds 3, a node that the graph does not have; call add_nodes"):
        ready(jg.add_edges(graph, 0, 3))
    assert pairs(jg.add_edges(jg.add_nodes(graph, 2), 0, 3)) == [(0, 1), (0, 3)]


def test_merged_graphs_have_no_gaps():
    first = jg.Graph.from_edges([0, 0], [1, 0], 2, mask=[True, False], max_nodes=5)
    union = jg.merge([first, first, first])
    assert pairs(union) == [(0, 1), (2, 3), (4, 5)]
    assert (union.num_nodes, union.max_nodes, union.max_edges) == (6, 15, 6)


def test_a_query_is_its_own_neighbor_only_by_a_path():
    ring = jg.Graph.from_edges([0, 1, 2], [1, 2, 0], 4)
    reached = [jg.successors(ring, 0, radius=r).indices.tolist() for r in (0, 2, 3, 10**9)]
    assert reached == [[4, 4, 4, 4], [1, 2, 4, 4], [0, 1, 2, 4], [0, 1, 2, 4]]


def test_each_relation_is_simplified_and_keeps_its_nodes(graph):
    buys = jg.Graph.from_edges([1, 0, 1], [2, 0, 2], (4, 9))
    simple = jg.to_simple({("user", "follows", "user"): graph, ("user", "buys", "item"): buys})
    merged = simple["user", "buys", "item"]
    assert (merged.counts.tolist(), merged.edge_map.tolist()) == ([1, 2, 0], [1, 0, 1])
    assert merged.graph.num_nodes == (4, 9)
    assert simple["user", "follows", "user"].graph.num_nodes == 4


def test_bipartite_sides_stay_apart(bipartite):
    assert jg.has_nodes(bipartite, [4], side="senders") and not jg.has_nodes(
        bipartite, [4], side="receivers"
    )
    turned = jg.reverse(bipartite)
    assert turned.max_nodes == (2, 5) and pairs(turned) == [(1, 0), (0, 4), (1, 4)]
    assert_same(jg.reverse(bipartite.incoming()), turned.outgoing())
    grown = jg.add_nodes(jg.add_nodes(bipartite, (0, 1)), (0, 1))
    assert grown.num_nodes == (5, 4) and grown.needed_nodes == 5
    assert jg.add_nodes(bipartite, (1, 1), max_nodes=(5, 3), check=False).needed_nodes == 6
    part = jg.edge_subgraph(bipartite, [2])
    assert pairs(part.graph) == [(0, 0)] and [ids.tolist() for ids in part.node_ids] == [[4], [1]]


@pytest.mark.parametrize(
    "call",
    [
        jg.add_self_loops,
        jg.remove_self_loops,
        jg.to_bidirected,
        lambda g: jg.has_nodes(g, 0),
        lambda g: jg.successors(g, 0, radius=2),
        lambda g: jg.subgraph(g, [0, 1]),
        lambda g: jg.remove_nodes(g, [0]),
        lambda g: jg.add_nodes(g, 1),
        lambda g: jg.merge([g, jg.Graph.from_edges([], [], 1)]),
    ],
)
def test_what_makes_no_sense_for_a_bipartite_graph_is_refused(bipartite, call):
    with pytest.raises(ValueError, match="bipartite"):
        call(bipartite)


def test_queries_refuse_the_opposite_index(graph):
    with pytest.raises(ValueError, match=r"pass graph\.incoming"):
        jg.in_degrees(graph.outgoing())
    with pytest.raises(ValueError, match=r"pass graph\.outgoing"):
        jg.successors(graph.incoming(), 0)


@pytest.mark.parametrize(
    "chosen", [40, 5000, pytest.param(300_000, marks=pytest.mark.cpu_only)], ids=str
)
def test_subgraphs_on_few_and_on_many_of_the_nodes(rng, chosen):
    nodes = 400_000
    ids = rng.integers(nodes, size=chosen)
    ids[-1] = ids[0]
    # Half of the ends share their low bits with a chosen node, and most of those are not chosen.
    ends = (rng.choice(ids, (2, 3000)) + 16384 * rng.integers(2, size=(2, 3000))) % nodes
    part = jg.subgraph(jg.Graph.from_edges(*ends, nodes).incoming(), ids)
    real = np.asarray(part.graph.edge_mask)
    edges = np.asarray(part.edge_ids)[real]
    np.testing.assert_array_equal(np.sort(edges), np.flatnonzero(np.isin(ends, ids).all(0)))
    distinct, firsts = np.unique(ids, return_index=True)
    for slots, end in zip((part.graph.senders, part.graph.receivers), ends, strict=True):
        np.testing.assert_array_equal(slots[real], firsts[np.searchsorted(distinct, end[edges])])


@pytest.mark.parametrize("holes", [0, 0.5, 0.999])
def test_long_lists_are_packed_at_every_width(rng, holes, x64):
    graph, ids = random_graph(rng, 50, 30_001, holes), rng.integers(30_001, size=3000)
    expected = reference.remove_edges(graph, ids), reference.merge([graph, graph])
    for width in 16, 32, 64:
        with cpu_limits(vector_bytes=width):
            assert_matches(jg.remove_edges(graph, ids), expected[0])
            assert_matches(jg.merge([graph, graph]), expected[1])


def test_packing_skips_an_edge_with_a_bad_end(graph):
    damaged = dataclasses.replace(graph, senders=graph.senders.at[1].set(-7))
    with raises("senders holds -7"):
        ready(jg.remove_edges(damaged, [0]))
    kept = jg.remove_edges(damaged, [0], check=False)
    assert (kept.edge_ids.tolist(), kept.ok) == ([2, 3, 4, 4], False)


@pytest.mark.cpu_only
def test_threads_share_ids_that_repeat_often(rng):
    ids = np.where(rng.random(200_000) < 0.1, 3000, rng.integers(np.arange(200_000) // 70 + 1))
    _, firsts = np.unique(ids[ids < 3000], return_index=True)
    distinct = ids[ids < 3000][np.sort(firsts)]
    selection, inverse = jg.unique(ids, 3000)
    np.testing.assert_array_equal(selection.indices[: selection.count], distinct)
    np.testing.assert_array_equal(jg.gather(selection.indices, inverse, fill=3000), ids)
