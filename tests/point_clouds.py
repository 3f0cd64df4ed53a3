"""Clouds that are hard for a spatial index, all of one shape so that they share a compilation."""

import numpy as np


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
