"""Eager calls whose arguments are checked only while tracing."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import assert_same, random_graph

import jaxgraph as jg

KEY = jax.random.key(0)
pytestmark = pytest.mark.cpu_only


def test_arguments_that_need_converting_give_the_same_bits(rng, x64):
    adjacency, seeds = random_graph(rng, 30, 200).incoming(), [3, 1, 4]
    expected = jg.sample_blocks(KEY, adjacency, seeds, np.array([2, 3]), max_edges=[None, 50])
    for ready in jnp.int32(seeds), np.int32(seeds):
        assert_same(jg.sample_blocks(KEY, adjacency, ready, [2, 3], max_edges=[None, 50]), expected)
    points = rng.random((50, 3), np.float32)
    assert_same(
        jg.ball_query(points, points, 0.3, 4), jg.ball_query(points, points, 0.3, np.int8(4))
    )


def test_a_new_length_compiles_nothing(rng, caplog):
    points = jnp.asarray(rng.random((17, 3), np.float32))
    counts = [jg.voxel_grid(points, 1.0).count]
    with jax.log_compiles():
        counts.append(jg.voxel_grid(points, 1e-4).count)
    assert (list(map(int, counts)), caplog.text) == ([1, 17], "")


def test_a_good_call_excuses_no_later_one(rng):
    adjacency, seeds = random_graph(rng, 30, 200).incoming(), jnp.arange(3)
    jg.sample_subgraph(KEY, adjacency, seeds, (2, 1))
    with pytest.raises(TypeError, match="must be a Python int"):
        jg.sample_subgraph(KEY, adjacency, seeds, (2.0, 1))
    for dtype in np.int64, np.uint32:
        with pytest.raises(ValueError, match="does not fit"):
            jg.sample_subgraph(KEY, adjacency, np.array([0, 1, 3 * 10**9], dtype), (2, 1))
    with pytest.raises(TypeError, match="positional"):
        jg.sample_subgraph(KEY, adjacency, seeds, (2, 1), True)
