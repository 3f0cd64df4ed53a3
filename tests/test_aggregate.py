"""aggregate, pool, interpolate and gather's kernel: values, derivatives, padding and errors."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cases import stacked
from cases.aggregation import dyadic, on_block, on_clusters, on_graph, on_neighbors, wide_rows
from jax.test_util import check_grads
from reference import aggregation as reference
from support import assert_same, cpu_limits, raises, random_graph, ready
from test_sharding import every_mesh, run_sharded

import jaxgraph as jg

every_reduce = pytest.mark.parametrize("reduce", ["sum", "mean", "max"])
WHOLE = np.ones(3, np.int32)


def assert_close(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def hubs(rng, width):
    """Rows of less than one tile of messages, of exactly one, and of several with a remainder."""
    receivers = rng.permutation(np.repeat(np.arange(6), [3, 255, 256, 0, 257, 900]))
    graph = jg.Graph.from_edges(rng.integers(400, size=len(receivers)), receivers, (400, 6))
    return rng.normal(size=(400, width)), graph, rng.normal(size=len(receivers))


def one_query(*distances):
    count = np.isfinite(distances).sum(keepdims=True)
    indices = np.where(np.isfinite(distances), np.arange(len(distances)), len(distances))
    return jg.Neighbors(*map(jnp.asarray, ([indices], [distances], count, WHOLE)))


@every_reduce
@pytest.mark.parametrize("width", [1, 2, 3, 7, 16, 31, 50, 100, 200])
def test_every_width_and_row_length(width, reduce, rng):
    values, graph, weights = hubs(rng, width)
    result = ready(jg.aggregate(values, graph, reduce=reduce, weights=weights))
    assert_close(result, reference.aggregate(values, graph, reduce=reduce, weights=weights))
    for limits in {"threads": 1, "vector_bytes": 32}, {"vector_bytes": 16}:
        with cpu_limits(**limits):
            assert_same(jg.aggregate(values, graph, reduce=reduce, weights=weights), result)


@pytest.mark.gpu_only
@every_reduce
def test_sums_and_gradients_have_the_same_bits_as_on_the_cpu(reduce, rng, on_cpu_kernels):
    def both(values, graph, weights):
        def op(values, weights):
            return jg.aggregate(values, graph, reduce=reduce, weights=weights)

        result, back = jax.vjp(op, values, weights)
        return result, back(result) if reduce == "sum" else ()

    args = jax.device_put(hubs(rng, 21))
    assert_same(both(*args), on_cpu_kernels(both, *args))


@every_reduce
def test_derivatives_of_both_modes_and_second_order(reduce, rng):
    with jax.enable_x64():
        graph = random_graph(rng, (7, 5), 30)

        @jax.jit
        def op(values, weights):
            return jg.aggregate(values, graph, reduce=reduce, weights=weights)

        args = rng.normal(size=(7, 11)), rng.normal(size=30)
        check_grads(op, jax.device_put(args), order=2, eps=1e-6)


@every_reduce
@jax.enable_x64()
def test_gradients_equal_those_of_segment_ops_on_long_rows(reduce, rng):
    values, graph, weights = hubs(rng, 20)

    def plain(values, weights):
        messages = values[graph.senders] * weights[:, None]
        counts = jnp.bincount(graph.receivers, length=6)[:, None]
        segment = jax.ops.segment_max if reduce == "max" else jax.ops.segment_sum
        result = jnp.where(counts > 0, segment(messages, graph.receivers, 6), 0)
        return result / jnp.maximum(counts, 1) if reduce == "mean" else result

    def fused(values, weights):
        return jg.aggregate(values, graph, reduce=reduce, weights=weights)

    gradients = [
        jax.jit(jax.grad(lambda *args, op=op: jnp.sin(op(*args)).sum(), (0, 1)))(values, weights)
        for op in (fused, plain)
    ]
    jax.tree.map(assert_close, *gradients)


@every_reduce
def test_gradient_of_shared_values_under_vmap(reduce, rng):
    values, graphs, weights = zip(*(on_graph(3)(rng, 1) for _ in range(3)), strict=True)

    def loss(values, weights, graph):
        return (jg.aggregate(values, graph, reduce=reduce, weights=weights) ** 2).sum()

    def total(values, weights):
        return jax.vmap(loss, (None, None, 0))(values, weights, stacked(graphs)).sum()

    each = stacked([jax.grad(loss, (0, 1))(values[0], weights[0], graph) for graph in graphs])
    gradients = jax.grad(total, (0, 1))(values[0], weights[0])
    jax.tree.map(lambda actual, parts: assert_close(actual, parts.sum(0)), gradients, each)


@pytest.mark.cpu_only
@every_mesh
@pytest.mark.parametrize("reduce", ["mean", "max"])
@pytest.mark.parametrize("mapped", [(True, True, True), (False, True, False), (True, False, True)])
def test_gradients_of_sharded_batches(kind, reduce, mapped, rng):
    items = [on_graph(3)(rng, 1) for _ in range(4)]
    items = [[a if m else b for a, b, m in zip(i, items[0], mapped, strict=True)] for i in items]
    args = [a if m else b for a, b, m in zip(stacked(items), items[0], mapped, strict=True)]

    def loss(values, graph, weights):
        return (jg.aggregate(values, graph, reduce=reduce, weights=weights) ** 2).sum()

    def op(values, graph, weights):
        # Adding a varying zero asks shard_map for each device's own gradient, and not their sum.
        zero = 0 * (values[0, 0] + graph.senders[0])
        return jax.grad(loss, (0, 2))(values + zero, graph, weights + zero)

    result, _ = run_sharded(kind, op, tuple(args), mapped)
    jax.tree.map(assert_close, result, stacked([op(*item) for item in items]))


@every_reduce
def test_whatever_stands_in_padding_is_never_read(reduce):
    graph = jg.Graph.from_edges([0, 9, 1, 0], [1, -5, 1, 2], 3, mask=[1, 0, 1, 1], max_nodes=4)
    values, weights = jnp.array([-1, -3, np.inf, np.nan]), jnp.array([1, np.nan, 1, 2])

    def op(values, weights):
        return jg.aggregate(values, graph, reduce=reduce, weights=weights)

    middle = {"sum": -4, "mean": -2, "max": -1}[reduce]
    np.testing.assert_array_equal(op(values, weights), [0, middle, -2, 0])
    for jacobian in jax.jacfwd, jax.jacrev:
        by_values, by_weights = jacobian(op, (0, 1))(values, weights)
        assert np.isfinite(by_values).all() and np.isfinite(by_weights).all()
        assert not by_values[:, 2:].any() and not by_weights[:, 1].any()


@pytest.mark.parametrize("length", [3, 600])
def test_a_maximum_keeps_nan_and_infinity_and_gives_ties_to_the_first_edge(length):
    graph = jg.Graph.from_edges(np.arange(length)[::-1], np.zeros(length, int), (length, 1))
    values = np.tile(np.float32([1, -np.inf, 5]), (length, 1))
    values[length // 2, 0] = np.nan
    result, back = jax.vjp(lambda values: jg.aggregate(values, graph, reduce="max"), values)
    np.testing.assert_array_equal(result, [[np.nan, -np.inf, 5]])
    winners = back(jnp.ones((1, 3)))[0].argmax(0)
    np.testing.assert_array_equal(winners, [length // 2, length - 1, length - 1])


@every_reduce
@pytest.mark.parametrize("nodes, edges, width", [(0, 0, 2), (3, 0, 2), (1, 1, 1), (2, 2, 0)])
def test_sizes_of_zero_and_one(nodes, edges, width, reduce):
    graph = jg.Graph.from_edges([0] * edges, [0] * edges, nodes)
    values, weights = jnp.ones((nodes, width)), jnp.ones(edges)
    result, back = jax.vjp(
        lambda v, w: jg.aggregate(v, graph, reduce=reduce, weights=w), values, weights
    )
    expected = reference.aggregate(values, graph, reduce=reduce)
    np.testing.assert_array_equal(result, expected, strict=True)
    np.testing.assert_array_equal(back(result)[0], expected, strict=True)


def test_a_block_of_several_hops_gives_its_seeds_alone(rng):
    block = jg.sample_subgraph(
        jax.random.key(0), random_graph(rng, 40, 300).incoming(), [0, 40, 3], (2, 2)
    )
    values = dyadic(rng, block.graph.max_nodes, 2)
    assert_same(jg.aggregate(values, block), jg.aggregate(values, block.graph)[:3])


def test_a_bipartite_block(rng):
    adjacency = random_graph(rng, (30, 8), 100).incoming()
    block = jg.sample_neighbors(jax.random.key(0), adjacency, [1, 8, 0, 1], 3)
    values = dyadic(rng, len(block.node_ids), 2)
    np.testing.assert_array_equal(jg.aggregate(values, block), reference.aggregate(values, block))


@pytest.mark.parametrize(
    "op, make",
    [
        (jg.aggregate, on_block),
        (jg.aggregate, on_neighbors),
        (jg.interpolate, on_neighbors),
        (jg.pool, on_clusters),
    ],
)
def test_leading_axes_are_a_batch(op, make, rng):
    items = jax.device_put([make(rng, 1) for _ in range(3)])
    assert_close(op(*stacked(items)), stacked([op(*item) for item in items]))


def test_dtypes():
    graph = jg.Graph.from_edges([0, 1, 1], [0, 0, 1], 3)
    large = [2**24 + 1, -2, 7]
    assert_same(jg.aggregate(large, graph), jnp.array([2**24 - 1, -2, 0]))
    assert_same(jg.aggregate(large, graph, reduce="max"), jnp.array([2**24 + 1, -2, 0]))
    assert_same(jg.aggregate([1, 2, 3], graph, reduce="mean"), jnp.array([1.5, 2, 0]))
    assert_same(jg.aggregate([1, 2, 3], graph, weights=[0.5, 1, 2]), jnp.array([2.5, 4, 0]))
    assert_same(jg.aggregate(np.int8([100, 100, 0]), graph), jnp.array([200, 100, 0]))
    assert_same(jg.aggregate([True, True, False], graph), jnp.array([2, 1, 0]))
    assert_same(jg.aggregate([True, False, True], graph, reduce="max"), jnp.array([1, 0, 0], bool))
    star = jg.Graph.from_edges([0] * 1024, [0] * 1024, 1)
    assert_same(jg.aggregate(jnp.ones(1, jnp.bfloat16), star), jnp.full(1, 1024, jnp.bfloat16))


@pytest.mark.parametrize("reduce", ["sum", "max"])
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.uint32, np.int64, np.uint64])
@pytest.mark.parametrize("width", [1, 3, 40])
def test_integers_of_the_whole_range_are_exact_and_wrap(width, dtype, reduce, rng):
    graph, limits = hubs(rng, width)[1], np.iinfo(dtype)
    values = rng.integers(limits.min, limits.max, (400, width), dtype, endpoint=True)
    with jax.enable_x64(limits.bits == 64):
        result = jg.aggregate(values, graph, reduce=reduce)
    expected = reference.aggregate(values.astype(result.dtype), graph, reduce=reduce)
    np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("dtype", [np.float32, np.int32])
def test_a_bad_id_raises_or_counts_as_padding(dtype):
    graph = jg.Graph.from_edges([0, 1], [1, 1], 2)
    values = np.array([1, 10], dtype)
    for name, ids in ("senders", [0, -1]), ("receivers", [1, 3]):
        corrupt = dataclasses.replace(graph, **{name: jnp.array(ids)})
        with raises(f"aggregate: {name} holds {ids[1]}"):
            ready(jax.jit(jg.aggregate)(values, corrupt))
        np.testing.assert_array_equal(jg.aggregate(values, corrupt, check=False), [0, 1])
    clusters = jg.Clusters(jnp.array([0, 2]), jnp.array(1), jnp.array([0]), WHOLE)
    with raises("pool: clusters.labels holds 2"):
        ready(jg.pool(values, clusters, reduce="sum"))
    with raises("interpolate: neighbors.indices holds 3"):
        ready(jg.interpolate(values, one_query(1.0, 1.0, 1.0, 1.0)))
    assert_close(jg.interpolate(values, one_query(1.0, 1.0, 1.0, 1.0), check=False), [5.5])


def test_mistakes_raise_while_tracing():
    graph = jg.Graph.from_edges([0, 1], [1, 1], 2, max_nodes=3)
    backwards = jg.sample_neighbors(jax.random.key(0), graph.outgoing(), [0], 1)
    for error, message, call in [
        (ValueError, r"must be \[3, ...\]", lambda: jg.aggregate(np.ones(2), graph)),
        (ValueError, "reduce is 'min'", lambda: jg.aggregate(np.ones(3), graph, reduce="min")),
        (ValueError, "one for each edge", lambda: jg.aggregate(np.ones(3), graph, weights=[1])),
        (ValueError, r"graph.incoming\(\)", lambda: jg.aggregate(np.ones(2), backwards)),
        (ValueError, "power is -1", lambda: jg.interpolate([1], one_query(1.0), power=-1)),
        (ValueError, "not fit int32", lambda: jg.aggregate([2**32, 0, 0], graph)),
        (ValueError, "not fit int32", lambda: jg.gather([-(2**32)], [0], fill=0)),
        (ValueError, "fill is nan", lambda: jg.gather([1], [0], fill=np.nan)),
        (ValueError, "fill is -1", lambda: jg.gather(np.uint8([1]), [0], fill=-1)),
        (ValueError, "fill is 0.5", lambda: jg.gather([1], [0], fill=jnp.array(0.5))),
        (TypeError, r"pass its \.indices", lambda: jg.gather([1.0], one_query(1.0))),
        (TypeError, "not dict", lambda: jg.gather({"x": np.ones(3)}, [0])),
        (TypeError, "real numbers", lambda: jg.aggregate(np.ones(3, complex), graph)),
        (TypeError, "to_graph", lambda: jg.aggregate(np.ones(3), graph.incoming())),
        (TypeError, "must be a Clusters", lambda: jg.pool(np.ones(3), [0, 0, 1])),
        (TypeError, "must be a Neighbors", lambda: jg.interpolate(np.ones(3), graph)),
    ]:
        with pytest.raises(error, match=message):
            call()


@pytest.mark.cpu_only
def test_no_temporary_grows_with_edges_times_features(rng):
    graph = random_graph(rng, 50, 20_000)

    def loss(values, weights):
        return (jg.aggregate(values, graph, reduce="mean", weights=weights) ** 2).sum()

    step = jax.jit(jax.grad(loss, (0, 1))).lower(np.ones((50, 128)), np.ones(20_000)).compile()
    assert step.memory_analysis().temp_size_in_bytes < 20_000 * 128 * 4 / 20


@every_reduce
def test_pool_equals_the_reference(reduce, rng, x64):
    values, clusters = on_clusters(rng, 2)
    assert_close(
        jg.pool(values, clusters, reduce=reduce), reference.pool(values, clusters, reduce=reduce)
    )


@pytest.mark.parametrize("power", [0, 1, 2, 3.5])
def test_interpolate_equals_the_reference(power, rng, x64):
    values, neighbors = on_neighbors(rng, 3)
    neighbors.distances[::4, 0] = np.where(neighbors.count[::4], 0, np.inf)
    expected = reference.interpolate(values, neighbors, power=power)
    assert_close(jg.interpolate(values, neighbors, power=power), expected)


@pytest.mark.parametrize(
    "distances, expected",
    [
        ((1, 2, np.inf), 1.2),
        ((1e-30, 2e-30, np.inf), 1.2),
        ((1e30, 2e30, np.inf), 1.2),
        ((0, 1e-9, np.inf), 1),
        ((0, 0, np.inf), 1.5),
        ((np.inf,) * 3, 0),
    ],
)
def test_interpolation_is_finite_at_every_scale(distances, expected):
    neighbors = one_query(*np.float32(distances))

    def op(values, distances):
        return jg.interpolate(values, dataclasses.replace(neighbors, distances=distances))[0]

    args = jnp.array([1.0, 2.0, np.nan]), neighbors.distances
    result, gradients = jax.value_and_grad(op, (0, 1))(*args)
    assert_close(result, expected)
    assert all(np.isfinite(gradient).all() for gradient in gradients)


def test_interpolation_is_differentiable_in_the_distances(rng):
    with jax.enable_x64():
        values, neighbors = on_neighbors(rng, 1)

        @jax.jit
        def op(values, distances):
            return jg.interpolate(values, dataclasses.replace(neighbors, distances=distances))

        check_grads(op, jax.device_put((values, neighbors.distances)), order=2, eps=1e-6)


def test_wide_rows_are_gathered_with_derivatives_and_checks(rng):
    with jax.enable_x64():
        values, ids = jax.device_put(stacked([wide_rows(rng, 1) for _ in range(2)]))
        rows = jg.gather(values, ids, batch_dims=1)
        assert_same(rows, jg.gather(values, ids, batch_dims=1, fill=0))
        check_grads(lambda values: jg.gather(values, ids, batch_dims=1) ** 2, (values,), order=2)
        filled = jax.jit(lambda values, fill: jg.gather(values, ids[0], fill=fill) ** 2)
        check_grads(filled, (values[0], jnp.arange(9.0)), order=2)
    with raises("gather: ids holds -1"):
        ready(jg.gather(np.ones((3, 16)), [0, -1]))
    assert jg.gather(np.ones((3, 16)), [0, -1, 4, 3], check=False).sum() == 16
