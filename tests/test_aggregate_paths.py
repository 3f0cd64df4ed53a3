"""The ways through aggregate's kernels give the same bits, and keep corrupt ids in bounds."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cases import stacked
from support import assert_same
from test_aggregate import WHOLE, assert_close, every_reduce, hubs

import jaxgraph as jg

every_half = pytest.mark.parametrize("half", [jnp.bfloat16, jnp.float16])


def with_gradients(reduce, **options):
    def both(values, structure, weights):
        def op(values, weights):
            return jg.aggregate(values, structure, reduce=reduce, weights=weights, **options)

        result, back = jax.vjp(op, values, weights)
        return result, *back(result)

    return jax.jit(both)


@every_reduce
def test_a_feature_does_not_depend_on_how_many_there_are(reduce, rng, x64):
    values, graph, weights = hubs(rng, 40)
    wide = jg.aggregate(values, graph, reduce=reduce, weights=weights)
    for width in 1, 2, 3, 4, 5:
        narrow = jg.aggregate(values[:, :width], graph, reduce=reduce, weights=weights)
        assert_same(narrow, wide[:, :width])


@every_reduce
@pytest.mark.parametrize("axes", [(0, 0, 0), (0, None, None), (None, None, 0), (None, 0, None)])
def test_a_batch_with_hubs_equals_a_loop(reduce, axes, rng):
    items = jax.device_put([hubs(rng, 18) for _ in range(3)])

    def mapped_or_first(args):
        return [a if axis == 0 else b for a, b, axis in zip(args, items[0], axes, strict=True)]

    op = with_gradients(reduce)
    batch = jax.vmap(op, axes)(*mapped_or_first(stacked(items)))
    loop = stacked([op(*mapped_or_first(item)) for item in items])
    assert_same(batch[0], loop[0])
    jax.tree.map(assert_close, batch, loop)


@every_half
def test_every_half_precision_number_is_read_exactly(half):
    values = np.arange(2**16, dtype=np.uint16).view(half).reshape(-1, 16)
    loops = jg.Graph.from_edges(*[np.arange(len(values))] * 2, len(values))
    result = jg.aggregate(values, loops, reduce="max", weights=np.ones(len(values), np.float32))
    np.testing.assert_array_equal(result, values.astype(np.float32), strict=True)


@every_half
@every_reduce
@pytest.mark.parametrize("width", [15, 70])
def test_half_precision_is_float32_rounded_once(half, reduce, width, rng):
    values, graph, weights = hubs(rng, width)
    values, weights = values.astype(half), weights.astype(np.float32)
    op = with_gradients(reduce)
    result, by_values, by_weights = op(values.astype(np.float32), graph, weights)
    assert_same(op(values, graph, weights), (result, by_values.astype(half), by_weights))
    plain = jg.aggregate(values.astype(np.float32), graph, reduce=reduce)
    assert_same(jg.aggregate(values, graph, reduce=reduce), plain.astype(half))


def spoiled(rng, ids, size):
    """`ids` with wild values among them, and with padding in the same places."""
    limits, bad = np.iinfo(ids.dtype), rng.random(ids.shape) < 0.2
    wild = rng.choice([limits.min, -1, size + 1, limits.max // 16, limits.max], ids.shape)
    return [jnp.asarray(np.where(bad, value, ids), ids.dtype) for value in (wild, size)]


@every_reduce
@pytest.mark.parametrize("width", [2, 20])
def test_wild_ids_count_as_padding_in_values_and_gradients(reduce, width, rng, x64):
    values, graph, weights = hubs(rng, width)
    ends = spoiled(rng, graph.senders, 400), spoiled(rng, graph.receivers, 6)
    wild, padded = (
        dataclasses.replace(graph, senders=s, receivers=r) for s, r in zip(*ends, strict=True)
    )
    op = with_gradients(reduce, check=False)
    assert_same(op(values, wild, weights), op(values, padded, weights))


def test_wild_neighbors_labels_and_rows_count_as_padding(rng, x64):
    values = jnp.asarray(rng.normal(size=(50, 20)))
    ids = spoiled(rng, jnp.asarray(rng.integers(50, size=(50, 3))), 50)
    count = jnp.asarray(rng.choice([-9, 0, 2, 3, 2**31 - 1], 50))
    distances = jnp.asarray(rng.choice([-1, 0, 0.5, 2, np.inf, np.nan], (50, 3)))

    @jax.jit
    @jax.value_and_grad
    def total(values, ids):
        clusters = jg.Clusters(ids[:, 0], count[0], count, WHOLE)
        results = [
            jg.interpolate(values, jg.Neighbors(ids, distances, count, WHOLE), check=False),
            jg.pool(values, clusters, reduce="max", check=False),
            jg.gather(values, ids, fill=2, check=False),
        ]
        return sum((result**2).sum() for result in results)

    wild, padded = (total(values, some) for some in ids)
    assert_same(wild, padded)
    assert np.isfinite(wild[0]) and np.isfinite(wild[1]).all()
