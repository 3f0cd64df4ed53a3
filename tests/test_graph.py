import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from reference import graphs as reference
from support import assert_matches, assert_same, raises, random_graph, ready

import jaxgraph as jg

from_edges, from_csr = jg.Graph.from_edges, jg.Adjacency.from_csr


def test_ids_as_users_hold_them():
    expected = from_edges(np.int32([2, 0, 1]), np.int32([1, 1, 2]), 3)
    for dtype in np.int8, np.uint8, np.uint32, np.int64, np.uint64, ">i4":
        ends = np.array([[2, 1], [0, 1], [1, 2]], dtype)
        assert_same(from_edges(ends[:, 0], ends[:, 1], np.uint8(3)), expected)
    assert_same(from_edges([2, 0, 1], jnp.uint16([1, 1, 2]), 3), expected)
    assert_same(jax.jit(lambda a: from_edges([a, 0, 1], (1, 1, a), 3))(2), expected)


def test_ids_are_wide_only_when_given_so(x64):
    assert from_edges([0], [0], 1).senders.dtype == np.int32
    assert from_edges(np.int64([0]), [0], 1).receivers.dtype == (np.int64 if x64 else np.int32)


def test_an_id_that_does_not_fit_is_not_narrowed(x64):
    for senders in np.array([2**32 + 2]), [2**32 + 2]:
        with raises("senders holds 4294967298"):
            ready(from_edges(senders, [0], 4))
    with raises(f"holds {2**70}"):
        from_edges([2**70], [0], 4)


@pytest.mark.parametrize("bad", [-1, 3, 4, 2**31 - 1])
def test_a_bad_id_is_refused_unless_masked(bad):
    with raises(f"from_edges: receivers holds {bad}.*1-based"):
        ready(from_edges([0, 1], [1, bad], 3))
    unchecked = from_edges([0, 1], [1, bad], 3, check=False)
    masked = from_edges([0, 1], [1, bad], 3, mask=[True, False])
    assert unchecked.senders.tolist() == masked.senders.tolist() == [0, 3]
    assert masked.ok and not unchecked.ok


def test_a_false_ok_carries_through_without_raising():
    graph = from_edges([0, 7], [1, 1], 3, check=False)
    clusters = jg.neighbor_matching(graph)
    results = [
        clusters,
        jg.to_simple(graph),
        jg.coarsen(from_edges([0], [1], 3), clusters),
        graph.incoming().to_graph(),
        *jg.sample_blocks(jax.random.key(0), graph.incoming(), [1], (1, 1)),
    ]
    assert not any(result.ok for result in results)


def test_a_traced_node_count():
    build = jax.jit(lambda n: from_edges([0, 1, 5], [1, 2, 5], n, max_nodes=5))
    assert build(3).node_mask.tolist() == [True, True, True, False, False]
    assert (build(3).num_edges, build(3).needed_nodes) == (2, 3)
    with raises("receivers holds 2"):
        ready(build(2))
    with raises("num_nodes is 6"):
        ready(build(6))


def test_bipartite_sizes_are_pairs():
    graph = from_edges([4, 0], [1, 1], (5, 2))
    assert (graph.max_nodes, graph.num_nodes) == ((5, 2), (5, 2))
    assert (graph.incoming().num_rows, graph.incoming().num_neighbors) == (2, 5)


@pytest.mark.parametrize("nodes", [0, 1, 3])
def test_no_edges(nodes):
    graph = from_edges([], [], nodes)
    assert graph.incoming().indptr.tolist() == [0] * (nodes + 1)
    assert_same(graph.outgoing().to_graph(), graph)
    assert jg.to_simple(graph).graph.num_edges == 0


@pytest.mark.parametrize("nodes", [2, 5000, 2**24])
def test_indexing_skewed_graphs(nodes, rng):
    """One hub, many repeats, and keys too long to share a word with their index."""
    ends = np.where(rng.random((2, 70_000)) < 0.8, 1, rng.integers(nodes, size=(2, 70_000)))
    graph = from_edges(*ends, nodes)
    assert_matches(graph.incoming(), reference.index(graph, "in"))


@pytest.mark.parametrize("crowd", [(0, 900), (600_000, 600_900), (999_999, 1_000_000)])
def test_indexing_ids_that_crowd_into_part_of_their_range(crowd, rng):
    ends = rng.integers(*crowd, size=(2, 40_000))
    ends[:, :50] = rng.integers(1_000_000, size=(2, 50))
    graph = from_edges(*ends, 1_000_000, mask=np.arange(40_000) < 39_000)
    assert_matches(graph.incoming(), reference.index(graph, "in"))


def test_from_csr_copies_nothing(x64):
    indptr, indices = jnp.array([0, 2, 2, 3]), jnp.int32([2, 1, 0, 3])
    adjacency = from_csr(indptr, indices, direction="out")
    assert adjacency.indptr is indptr and adjacency.indices is indices
    graph = adjacency.to_graph()
    assert (graph.senders.tolist(), graph.receivers.tolist()) == ([0, 0, 2, 3], [2, 1, 0, 3])


def test_from_csr_with_edge_ids_of_its_own():
    graph = from_csr([0, 1, 2], [4, 3], [3, 0], num_nodes=(5, 2), max_edges=4).to_graph()
    assert (graph.senders.tolist(), graph.receivers.tolist()) == ([3, 5, 5, 4], [1, 2, 2, 0])
    with raises("edge_ids holds 1 twice"):
        ready(from_csr([0, 1, 2], [1, 0], [1, 1]).to_graph())


@pytest.mark.parametrize(
    ("arrays", "options", "message"),
    [
        (([0, 2, 1], [0, 1]), {}, "indptr holds 1"),
        (([0, 1, 3], [0, 1]), {}, "indptr holds 3"),
        (([1, 1, 2], [0, 1]), {}, "indptr holds 1"),
        (([0, 1, 2], [0, 5]), {}, "indices holds 5"),
        (([0, 1, 2], [0, 1], [0, -4]), {}, "edge_ids holds -4"),
        (([0, 0, 2], [1, 0]), {"sorted": True}, "row 1 is not in order"),
    ],
)
def test_from_csr_checks_its_arrays(arrays, options, message):
    with raises(message):
        from_csr(*arrays, **options)
    assert not from_csr(*arrays, **options, check=False).ok


def test_an_error_is_raised_whichever_field_is_read(rng):
    graph = random_graph(rng, 9, 20)
    corrupt = dataclasses.replace(graph, senders=graph.senders.at[3].set(-5))
    for field in "indptr", "indices", "edge_ids", "ok":
        with raises("Graph.incoming: senders holds -5"):
            ready(jax.jit(lambda g, field=field: getattr(g.incoming(), field))(corrupt))


def test_gather():
    values = np.arange(6.0).reshape(3, 2)
    assert jg.gather(values, [2, 3]).tolist() == [[4, 5], [0, 0]]
    assert jg.gather(values, [[1], [2], [0]], batch_dims=1).tolist() == [[1], [0], [4]]
    assert jg.gather(values[:0], [0, 0], fill=7).tolist() == [[7, 7], [7, 7]]
    assert jg.gather(values, [-1, 9], check=False).tolist() == [[0, 0], [0, 0]]
    assert jg.gather([5, 6], 2, fill=-1) == -1
    assert jax.grad(lambda v: jg.gather(v, [0, 3, 0]).sum())(values)[:, 0].tolist() == [2, 0, 0]
    with raises("gather: ids holds -1"):
        ready(jg.gather(values, [-1]))
    with raises("pass fill="):
        jg.gather([5, 6], [0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: from_edges([0, 1], [0], 2), "2 senders and 1 receivers"),
        (lambda: from_edges([0.5], [0], 2), "dtype float64"),
        (lambda: from_edges([[0]], [[0]], 2), "1-dimensional"),
        (lambda: from_edges([0], [0], 2**31), "does not fit int32"),
        (lambda: jax.jit(from_edges)([0], [0], 2), "without max_nodes"),
        (lambda: from_csr([0, 0], [], direction="up"), "'in' or 'out'"),
        (lambda: from_csr([0, 0], [], num_nodes=(1, 4)), "indptr has 1 rows"),
        (lambda: jg.to_simple(from_edges([0], [0], 1).incoming()), "to_graph"),
        (lambda: jg.coarsen(from_edges([0], [0], 1), [0]), "Clusters.from_labels"),
        (lambda: jg.neighbor_matching(from_edges([0], [0], 1), key=7), "jax.random.key"),
        (lambda: jg.farthest_point_sample([np.eye(3), np.eye(3)[:2]], 1), "lengths as sizes"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


def test_a_damaged_index_that_says_so_raises_no_more():
    damaged, key = from_csr([0, 2, 3], [1, 9, 0], check=False), jax.random.key(0)
    assert not jg.random_walk(key, damaged, [0] * 9, 2).ok and not damaged.to_graph().ok
    for part in jg.sample_neighbors(key, damaged, [0], 2), jg.in_edges(damaged, 0, max_edges=2):
        assert not part.ok and part.edge_ids.tolist() == [0, 3]
        assert part.graph.receivers.tolist() == [0, part.graph.max_nodes]


def test_too_many_nodes_are_reported_as_the_need():
    assert from_edges([0], [1], 5, max_nodes=3, check=False).needed_nodes == 5
