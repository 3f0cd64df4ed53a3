import jax
import numpy as np
from inputs import Calls
from ours_tools import fixed

import jaxgraph as jg


def plain_sample(points: np.ndarray, k: int) -> list[int]:
    """Exact, and pruned only by a sort on the first axis, which keeps a million points quick."""
    order = np.argsort(points[:, 0], kind="stable")
    axes, nearest = points[order].T.copy(), np.full(len(points), np.inf, points.dtype)
    place, reach, picks = int(np.argmin(order)), np.inf, []
    while len(picks) < k:
        picks.append(order[place])
        bounds = np.array([axes[0, place] - reach, axes[0, place] + reach], points.dtype)
        near = slice(
            np.searchsorted(axes[0], bounds[0]), np.searchsorted(axes[0], bounds[1], "right")
        )
        distances = sum((axis[near] - axis[place]) ** 2 for axis in axes)
        np.minimum(nearest[near], distances, out=nearest[near])
        nearest[place] = -1
        farthest = nearest.max()
        tied = np.flatnonzero(nearest == farthest)
        place, reach = tied[np.argmin(order[tied])], 1.01 * np.sqrt(max(farthest, 0))
    return picks


def fps(points: np.ndarray, k: int) -> Calls:
    def verify(picks: jg.Selection) -> None:
        for cloud, indices in zip(points, picks.indices, strict=True):
            np.testing.assert_array_equal(indices, plain_sample(cloud, k))

    return fixed(jax.vmap(lambda p: jg.farthest_point_sample(p, k)), verify, points)
