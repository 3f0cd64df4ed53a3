import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from inputs import Calls
from jax_tools import jitted


def squared(points: Any, query: Any) -> Any:
    return ((points - query) ** 2).sum(-1)


def knn(points: np.ndarray, k: int) -> Calls:
    def search(cloud: Any) -> Any:
        return jax.lax.map(lambda q: jax.lax.top_k(-squared(cloud, q), k), cloud, batch_size=2048)

    if points.shape[1] < 200_000:
        yield from jitted(jax.vmap(search), points)


def ball(points: np.ndarray, radius: float, k: int) -> Calls:
    def search(cloud: Any) -> Any:
        inside = squared(cloud, cloud[: len(cloud) // 2, None]) < radius**2
        return jax.vmap(lambda row: jnp.nonzero(row, size=k, fill_value=len(cloud)))(inside)

    return jitted(jax.vmap(search), points)


def radius(points: np.ndarray, cell: np.ndarray, radius: float) -> Calls:
    """A dense cell list for a rectangular box, given the size of its fullest bin."""
    n, sides = len(points), np.diag(cell)
    bins = (sides // radius).astype(int)
    room = int(1.1 * n**2 / sides.prod() * 4 / 3 * np.pi * radius**3)
    fullest = np.histogramdd(points % sides, bins, [(0, side) for side in sides])[0].max()
    steps = np.array(list(itertools.product((-1, 0, 1), repeat=3)))

    def search(points: Any) -> Any:
        def number(bin_: Any) -> Any:
            return jnp.ravel_multi_index(jnp.moveaxis(bin_, -1, 0), bins, mode="wrap")

        own = (points % sides / sides * bins).astype(int)
        numbers, order = jax.lax.sort_key_val(number(own), jnp.arange(n))
        ranks = jnp.arange(n) - jnp.searchsorted(numbers, numbers)
        table = jnp.full((bins.prod(), int(fullest)), n).at[numbers, ranks].set(order)
        others = table[number(own[:, None] + steps)].reshape(n, -1)
        vectors = points[others] - points[:, None]
        near = squared(vectors, jnp.rint(vectors / sides) * sides) < radius**2
        near &= (others < n) & (others != jnp.arange(n)[:, None])
        receivers, slots = jnp.nonzero(near, size=room)
        senders = others[receivers, slots]
        return senders, receivers, jnp.rint((points[receivers] - points[senders]) / sides)

    return jitted(search, points)


def voxel(points: np.ndarray, size: float) -> Calls:
    def label(cloud: Any) -> Any:
        voxels = jnp.floor(cloud / size).astype(int)
        return jnp.unique(voxels, axis=0, size=len(cloud), return_inverse=True)[1]

    return jitted(label, points[0])
