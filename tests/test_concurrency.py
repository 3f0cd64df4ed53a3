"""Many threads, many devices and many calls."""

import contextlib
import resource
import sys
from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
import pytest
from cases import arguments, every_case
from support import assert_same, random_graph, ready

import jaxgraph as jg

pytestmark = pytest.mark.cpu_only


@every_case
def test_eight_threads_get_the_same_answer(case):
    args = arguments(case, scale=300)
    expected = ready(case.op(*args))
    with ThreadPoolExecutor(8) as pool:
        for result in pool.map(lambda _: ready(case.op(*args)), range(8)):
            assert_same(result, expected)


def test_every_device_shares_out_large_loops_at_once(rng):
    """With more devices than cores, the pool that a kernel asks for help is already full."""
    graph, points = random_graph(rng, 20_000, 200_000), rng.random((20_000, 3), np.float32)

    @jax.jit
    def work(key, graph, points):
        blocks = jg.sample_blocks(key, graph.incoming(), np.arange(2000), (5, 5))
        picks = jg.farthest_point_sample(points, 200)
        return blocks, picks, jg.neighbor_matching(graph, key=key), jg.knn(points, points, 4)

    args = jax.random.key(0), graph, points
    expected = ready(work(*args))
    results = [work(*jax.device_put(args, device)) for device in 3 * jax.devices()]
    for result in results:
        assert_same(result, expected)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_memory_stays_flat_over_100000_calls(rng):
    def resident():
        with open("/proc/self/statm") as file:
            return int(file.read().split()[1]) * resource.getpagesize()

    graph, key = random_graph(rng, 24, 150), jax.random.key(0)
    index, points = graph.incoming(), jax.device_put(rng.random((50, 3), np.float32))
    good, bad = jax.device_put([np.int32([1, 2]), np.int32([1, -2])])
    sample = jax.jit(lambda seeds: jg.sample_neighbors(key, index, seeds, 3).node_ids)
    calls = [
        lambda: jg.farthest_point_sample(points, 4),
        lambda: jg.knn(points, points, 2),
        lambda: jg.to_simple(graph),
        lambda: sample(good),
    ]

    def run(rounds):
        for step in range(rounds):
            ready([call() for call in calls])
            if step % 20 == 0:
                with contextlib.suppress(ValueError, RuntimeError):
                    ready(sample(bad))
        return resident()

    before = run(500)
    assert run(25_000) - before < 4 << 20
