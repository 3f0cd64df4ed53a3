"""Round trips through jax.export."""

import subprocess
import sys

import jax
import numpy as np
import pytest
from cases import arguments, every_case, stacked
from cases.aggregation import on_graph
from jax import export
from support import assert_same, raises, ready

import jaxgraph as jg

pytestmark = pytest.mark.cpu_only


def exported(function, *args, **options):
    allowed = [export.DisabledSafetyCheck.custom_call(name) for name in jg.export_targets()]
    return export.export(jax.jit(function), disabled_checks=allowed, **options)(*args)


def round_trip(function, *args, vjp_order=0, **options):
    return export.deserialize(exported(function, *args, **options).serialize(vjp_order))


@every_case
def test_one_export_for_cpu_and_cuda_gives_the_same_result(case):
    args, op = arguments(case), case.op
    if "heterogeneous" in case.name:  # JAX serializes no dict whose keys are tuples.
        args, tree = jax.tree.flatten(args)
        op = lambda *leaves: jax.tree.leaves(case.op(*tree.unflatten(leaves)))  # noqa: E731
    assert_same(round_trip(op, *args, platforms=("cpu", "cuda")).call(*args), op(*args))


def test_a_batch_of_any_size(rng):
    (size,) = export.symbolic_shape("size")
    items = jax.device_put([on_graph(3)(rng, 1)[:2] for _ in range(3)])
    shapes = jax.tree.map(lambda a: jax.ShapeDtypeStruct((size, *a.shape), a.dtype), items[0])
    restored = round_trip(jax.vmap(jg.aggregate), *shapes)
    for batch in stacked(items), stacked(items[:2]):
        assert_same(restored.call(*batch), jax.vmap(jg.aggregate)(*batch))


def test_gradients_survive(rng):
    values, graph, weights = jax.device_put(on_graph(3)(rng, 1))

    def loss(values, weights):
        return (jg.aggregate(values, graph, weights=weights) ** 2).sum()

    restored = round_trip(loss, values, weights, vjp_order=1)
    expected = jax.grad(loss, (0, 1))(values, weights)
    assert_same(jax.grad(restored.call, (0, 1))(values, weights), expected)


def test_errors_survive():
    restored = round_trip(jg.gather, np.ones(3, np.float32), np.int32([0]))
    with raises("gather: ids holds 7"):
        ready(restored.call(np.ones(3, np.float32), np.int32([7])))


def test_another_process_loads_an_export():
    def sample(adjacency):
        return jg.sample_neighbors(jax.random.key(0), adjacency, [1], 1)

    adjacency = jg.Graph.from_edges([2], [1], 3).incoming()
    program = (
        "import sys, jax.export, jaxgraph as jg\n"
        "sample = jax.export.deserialize(bytearray(sys.stdin.buffer.read())).call\n"
        "print(sample(jg.Graph.from_edges([0], [1], 3).incoming()).node_ids)"
    )
    data = exported(sample, adjacency).serialize()
    run = subprocess.run([sys.executable, "-c", program], input=data, capture_output=True)
    assert run.stdout.strip() == b"[1 0]", run.stderr.decode()
