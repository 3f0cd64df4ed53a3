"""Sharded batches, on four CPU devices."""

import jax
import numpy as np
import pytest
from cases import arguments, every_case, stacked
from jax.sharding import AxisType, NamedSharding, PartitionSpec
from support import assert_same, raises, ready

import jaxgraph as jg

pytestmark = pytest.mark.cpu_only

BATCH, SHARED = PartitionSpec("batch"), PartitionSpec()
every_mesh = pytest.mark.parametrize("kind", ["auto", "explicit", "manual"])


def run_sharded(kind, op, args, mapped):
    """Returns the result of a vmap with the mapped arguments sharded, and the compiled program."""
    mesh = jax.make_mesh(
        (4,), ("batch",), (AxisType.Auto if kind == "auto" else AxisType.Explicit,)
    )
    specs = tuple(BATCH if is_mapped else SHARED for is_mapped in mapped)
    function = jax.vmap(op, tuple(0 if is_mapped else None for is_mapped in mapped))
    if kind == "manual":
        function = jax.shard_map(function, mesh=mesh, in_specs=specs, out_specs=BATCH)
    args = jax.device_put(args, tuple(NamedSharding(mesh, spec) for spec in specs))
    with jax.set_mesh(mesh):
        program = jax.jit(function).lower(*args).compile()
        return ready(program(*args)), program.as_text()


@every_case
@every_mesh
def test_a_sharded_batch_stays_sharded(case, kind):
    items = [arguments(case, seed) for seed in range(8)]
    result, program = run_sharded(kind, case.op, stacked(items), [True] * len(items[0]))
    assert_same(result, stacked([case.op(*args) for args in items]))
    assert "all-gather" not in program


@every_mesh
def test_one_graph_with_sharded_seeds(kind, rng):
    adjacency = jg.Graph.from_edges(*rng.integers(40, size=(2, 400)), 40).incoming()
    keys, seeds = jax.random.split(jax.random.key(0), 8), rng.integers(40, size=(8, 4))

    def op(key, adjacency, seeds):
        return jg.sample_blocks(key, adjacency, seeds, (3, 2))

    result, _ = run_sharded(kind, op, (keys, adjacency, seeds), [True, False, True])
    assert_same(result, stacked([op(k, adjacency, s) for k, s in zip(keys, seeds, strict=True)]))


@pytest.mark.parametrize("axis_type", [AxisType.Auto, AxisType.Explicit])
@pytest.mark.parametrize("spec", [BATCH, PartitionSpec(None, "batch")], ids=["clouds", "points"])
def test_leading_axes_and_split_clouds(axis_type, spec, rng):
    points = rng.random((4, 32, 3), np.float32)
    mesh = jax.make_mesh((4,), ("batch",), (axis_type,))
    sharded = jax.device_put(points, NamedSharding(mesh, spec))
    for options in {}, {"key": jax.random.key(0)}, {"start": 3}:
        expected = jg.farthest_point_sample(points, 5, **options)
        assert_same(jg.farthest_point_sample(sharded, 5, **options), expected)
        with jax.set_mesh(mesh):
            assert_same(jg.farthest_point_sample(sharded, 5, **options), expected)


def test_an_error_on_one_device_is_also_printed(capfd):
    starts = np.array([0, 1, 9, 2], np.int32)
    with raises("start holds 9"):
        op = lambda start: jg.farthest_point_sample(np.eye(3), 2, start=start)  # noqa: E731
        run_sharded("manual", op, (starts,), [True])
    assert "start holds 9" in capfd.readouterr().err


def test_a_shared_operand_beside_sharded_leading_axes(rng):
    points, cell = rng.random((4, 20, 3), np.float32), np.eye(3, dtype=np.float32)

    def energy(clouds):
        pairs = jg.radius_graph(clouds, 0.3, max_edges=200, cell=cell)
        vectors = jg.edge_vectors(clouds, pairs, cell=cell)
        return (vectors**2).sum() + jg.knn(points[0] + 0.1, clouds, 2).distances.sum()

    expected = jax.grad(energy)(points)
    with jax.set_mesh(jax.make_mesh((4,), ("batch",), (AxisType.Explicit,))):
        result = jax.grad(energy)(jax.device_put(points, BATCH))
    np.testing.assert_allclose(result, expected, atol=1e-5)
