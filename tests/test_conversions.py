"""Graphs to and from jraph, SciPy and jax.experimental.sparse."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.experimental import sparse as jax_sparse
from reference.graphs import edges_of, slots
from scipy import sparse
from support import assert_same, raises, random_graph, ready

import jaxgraph as jg


@pytest.fixture
def jraph():
    return pytest.importorskip("jraph", exc_type=ImportError)


def dense(graph, weights):
    matrix = np.zeros(slots(graph))
    for sender, receiver, e in edges_of(graph):
        matrix[sender, receiver] += weights[e]
    return matrix


def pairs(graph):
    return [edge[:2] for edge in edges_of(graph)]


def two_graphs(jraph):
    return jraph.GraphsTuple(
        nodes={"x": np.float32([1, 2, 3, 4, 5])},
        edges=np.float32([10, 20, 30]),
        senders=np.int32([1, 2, 4]),
        receivers=np.int32([0, 3, 3]),
        globals=None,
        n_node=np.int32([2, 3]),
        n_edge=np.int32([1, 2]),
    )


@pytest.mark.parametrize("nodes", [9, (9, 5)])
def test_sparse_matrices_hold_the_edges_and_give_them_back(nodes, rng, x64):
    graph = random_graph(rng, nodes, 40)
    weights = np.where(graph.edge_mask, rng.integers(4, size=40) / 2, np.nan)
    matrix = jg.to_scipy(graph, weights)
    np.testing.assert_array_equal(matrix.toarray(), dense(graph, weights))
    back, entries = jg.from_scipy(matrix)
    assert pairs(back) == pairs(graph) and back.max_nodes == nodes
    np.testing.assert_array_equal(entries, weights[graph.edge_mask])

    matrix = jax.jit(jg.to_bcoo)(graph, weights)
    np.testing.assert_array_equal(matrix.todense(), dense(graph, weights))
    back, entries = jax.jit(jg.from_bcoo)(matrix)
    assert edges_of(back) == edges_of(graph) and back.max_nodes == nodes
    np.testing.assert_array_equal(entries, np.nan_to_num(weights))
    assert (jg.to_scipy(graph.incoming()) != jg.to_scipy(graph)).nnz == 0


def test_every_format_gives_the_same_graph():
    matrix = np.float32([[0, 2, 0], [0, 0, 0], [3, 0, 4]])
    padded = jax_sparse.BCOO.fromdense(matrix, nse=5), jax_sparse.BCSR.fromdense(matrix, nse=5)
    stored = [sparse.csc_array(matrix), sparse.lil_matrix(matrix), sparse.dok_array(matrix)]
    for graph, weights in [*map(jg.from_scipy, stored), *map(jg.from_bcoo, padded)]:
        assert graph.num_edges == 3
        np.testing.assert_array_equal(dense(graph, weights), matrix)
    assert jg.from_scipy(stored[0], bipartite=True)[0].max_nodes == (3, 3)
    assert jg.to_scipy(jg.from_scipy(sparse.csr_array((0, 0)))[0]).shape == (0, 0)


def test_a_bcoo_product_is_aggregate_with_the_same_gradient(rng):
    graph, values, weights = random_graph(rng, 9, 40), rng.random((9, 2)), rng.random(40)
    product = jax.value_and_grad(lambda w: ((jg.to_bcoo(graph, w).T @ values) ** 2).sum())
    fused = jax.value_and_grad(lambda w: (jg.aggregate(values, graph, weights=w) ** 2).sum())
    for actual, expected in zip(product(weights), fused(weights), strict=True):
        np.testing.assert_allclose(actual, expected, rtol=1e-5)


def test_a_corrupt_graph_raises_or_loses_its_bad_edges():
    graph = jg.Graph.from_edges([0, 0, 0], [1, 1, 1], 2)
    graph = dataclasses.replace(graph, receivers=jnp.array([1, -1, 2]))
    for convert in jg.to_scipy, jg.to_bcoo:
        with raises(f"{convert.__name__}: receivers holds -1"):
            ready(convert(graph))
    np.testing.assert_array_equal(jg.to_bcoo(graph, check=False).todense(), [[0, 1], [0, 0]])


def test_sparse_mistakes():
    graph = jg.Graph.from_edges([0], [1], 2)
    layered = jax_sparse.BCOO.fromdense(np.eye(2), n_batch=1)
    for error, message, call in [
        (TypeError, "outside jit", lambda: jax.jit(jg.to_scipy)(graph)),
        (TypeError, "must be sparse", lambda: jg.from_scipy(np.eye(2))),
        (TypeError, "must be a BCOO", lambda: jg.from_bcoo(np.eye(2))),
        (ValueError, "one for each edge", lambda: jg.to_bcoo(graph, [1, 2])),
        (ValueError, "not fit int32", lambda: jg.to_bcoo(graph, [2**32])),
        (ValueError, "not fit int32", lambda: jg.from_scipy(jg.to_scipy(graph, [2**32]))),
        (ValueError, "update_layout", lambda: jg.from_bcoo(layered)),
    ]:
        with pytest.raises(error, match=message):
            call()
    negative = jax_sparse.BCOO((jnp.ones(1), jnp.array([[-1, 0]])), shape=(2, 2))
    with raises("senders holds -1"):
        ready(jg.from_bcoo(negative))
    assert not jg.from_bcoo(negative, check=False)[0].ok


def test_to_jraph_packs_and_pads_as_jraph_does(jraph):
    senders, receivers = [3, 9, 1, 5], [4, 9, 0, 4]
    graph = jg.Graph.from_edges(senders, receivers, 7, mask=[1, 0, 1, 1])
    graph = jg.Graph(graph.senders, graph.receivers, jnp.arange(7) != 2, graph.status)
    nodes, edges = {"x": np.float32([1, 2, np.nan, 3, 4, 5, 9])}, [20.0, np.nan, 10.0, 30.0]
    expected = jraph.pad_with_graphs(two_graphs(jraph), n_node=8, n_edge=4, n_graph=3)
    for convert in jg.to_jraph, jax.jit(jg.to_jraph):
        result = convert(graph, nodes=nodes, edges=np.float32(edges), sizes=[3, 3])
        assert_same(result, jax.device_put(expected))
    assert_same(jg.to_jraph(graph, nodes=nodes, edges=edges, sizes=[3, 3]), result)


def test_a_jraph_layer_on_the_tuple_equals_aggregate(jraph, rng, x64):
    graph = random_graph(rng, 16, 60)
    values = rng.integers(9, size=(16, 3)) / 2
    layer = jraph.GraphConvolution(lambda nodes: nodes, symmetric_normalization=False)
    result = layer(jg.to_jraph(graph, nodes=values))
    np.testing.assert_array_equal(result.nodes[:14], jg.aggregate(values, graph)[:14])
    np.testing.assert_array_equal(jraph.get_node_padding_mask(result), np.arange(17) < 14)
    assert pairs(jg.from_jraph(result)) == pairs(graph)


@pytest.mark.parametrize("room", [None, (6, 3, 3), (6, 4, 3), (9, 8, 5)])
def test_from_jraph_masks_padding_and_nothing_else(room, jraph):
    batch = two_graphs(jraph)
    batch = jraph.pad_with_graphs(batch, *room) if room else batch
    for graph in jg.from_jraph(batch), jax.jit(jg.from_jraph)(batch):
        assert edges_of(graph) == [(1, 0, 0), (2, 3, 1), (4, 3, 2)]
        assert (graph.num_nodes, graph.max_nodes) == (5, len(batch.nodes["x"]))
    assert jg.from_jraph(batch._replace(nodes=None)).num_nodes == 5
    assert jg.from_jraph(batch, padded=False).num_nodes == len(batch.nodes["x"])
    assert jg.from_jraph(batch, padded=True).num_nodes == (5 if room else 2)


def test_a_last_graph_of_one_atom_is_not_taken_for_padding(jraph):
    batch = two_graphs(jraph)._replace(
        senders=np.int32([1, 4, 4]), receivers=np.int32([0, 4, 4]), n_node=np.int32([4, 1])
    )
    assert jg.from_jraph(batch).num_edges == 3


@pytest.mark.parametrize("nodes, edges", [(0, 0), (2, 0), (1, 1)])
def test_jraph_round_trip_of_sizes_zero_and_one(nodes, edges, jraph):
    graph = jg.Graph.from_edges([0] * edges, [0] * edges, nodes)
    back = jg.from_jraph(jg.to_jraph(graph, nodes=np.ones(nodes)))
    assert (back.num_nodes, back.num_edges) == (nodes, edges)


def test_jraph_mistakes(jraph):
    graph = jg.Graph.from_edges([0, 1, 2], [1, 2, 3], 4)
    for sizes, message in ([2, 2], "edge 1 is not"), ([4, 1], "holds 1"), ([-1, 4], "holds -1"):
        with raises(f"to_jraph: .*{message}"):
            ready(jax.jit(lambda sizes: jg.to_jraph(graph, sizes=sizes).senders)(np.array(sizes)))
    np.testing.assert_array_equal(jg.to_jraph(graph, sizes=[2, 2], check=False).n_edge, [1, 1, 1])
    with pytest.raises(ValueError, match="a row for each of 4 slots"):
        jg.to_jraph(graph, nodes=np.ones(3))
    with pytest.raises(ValueError, match="pass max_nodes"):
        jax.jit(jg.from_jraph)(jg.to_jraph(graph))
    overfull = two_graphs(jraph)._replace(n_edge=np.int32([1, 3]))
    with raises("n_edge holds 3"):
        ready(jg.from_jraph(overfull))
    assert not jg.from_jraph(overfull, check=False).ok
