"""Clouds that are hard for a spatial index, all of one shape so that they share a compilation."""

import sys

import jax
import numpy as np
from support import assert_matches, cpu_limits


def hard_clouds(rng, size, dims, dtype=np.float32):
    """`[6, size, dims]`: a lattice, half coincident, an outlier, nested scales, far off, holes."""
    clouds = rng.normal(size=(6, size, dims))
    clouds[0] = rng.integers(2 + size ** (1 / dims), size=(size, dims)) / 4
    clouds[1, rng.random(size) < 0.5] = 0
    clouds[2, size // 2] = 1e25
    clouds[3] *= 10.0 ** rng.integers(-25, 5, size=(size, 1))
    clouds[4] += 4.8e6
    clouds[5, rng.random(size) < 0.7, -1] = np.nan
    return clouds.astype(dtype)


def stacked_results(results):
    return {name: np.stack([result[name] for result in results]) for name in results[0]}


def assert_at_every_width(call, expected):
    """The narrowest vectors also get one thread. A GPU has only one way to run."""
    assert_matches(call(), expected)
    if jax.default_backend() == "cpu" and "_gpu_sim" not in sys.modules:
        for limits in dict(vector_bytes=32), dict(vector_bytes=16, threads=1):
            with cpu_limits(**limits):
                assert_matches(call(), expected)
