import dgl
import dgl.geometry
import numpy as np
from inputs import Calls
from torch import from_numpy


def fps(points: np.ndarray, k: int) -> Calls:
    if points.size * k < 2e9:
        yield "DGL", lambda i: dgl.geometry.farthest_point_sampler(from_numpy(points), k, 0)
