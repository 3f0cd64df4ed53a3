import numpy as np
from inputs import Calls
from jax_tools import jitted
from jztree.config import QueryBallConfig
from jztree.knn import knn as search
from jztree.knn import query_ball


def knn(points: np.ndarray, k: int) -> Calls:
    """It takes one cloud of three axes."""
    if points.shape[::2] == (1, 3):
        yield from jitted(lambda cloud: search(cloud, k), points[0], library="jztree")


def radius(points: np.ndarray, cell: np.ndarray, radius: float) -> Calls:
    """It takes only cubic cells, and returns neither shifts nor sorted rows."""
    side = float(cell[0, 0])
    room = 1.1 * len(points) / side**3 * 4 / 3 * np.pi * radius**3 + 1
    options = dict(boxsize=side, cfg=QueryBallConfig(alloc_fac_neighbours=room))
    if np.array_equal(cell, cell[0, 0] * np.eye(3)):
        yield from jitted(
            lambda p: query_ball(p, radius, **options), points % side, library="jztree"
        )
