import os
import sys

import fpsample
import numpy as np
import torch
import torch_cluster
from inputs import Calls
from pyg_tools import each, flat

# torch-fps compiles its kernel on first use, with this environment's ninja and pybind11.
os.environ["PATH"] += os.pathsep + os.path.join(sys.prefix, "bin")
os.environ["CPLUS_INCLUDE_PATH"] = os.path.join(sys.prefix, "include")

import torch_fps


def fps(points: np.ndarray, k: int) -> Calls:
    if points.size * k < 2e9:
        clouds, mask = torch.from_numpy(points), torch.ones(points.shape[:2], dtype=bool)
        yield "torch-fps", lambda i: torch_fps.farthest_point_sampling(clouds, mask, k)
    if points.size * k < 2e8:
        yield "torch_cluster", lambda i: torch_cluster.fps(*flat(points), k / points.shape[1])
    if points.shape[-1] <= 8:
        sample = fpsample.bucket_fps_kdline_sampling
        for h in (3, 5, 7, 9):
            if 16 <= points.shape[1] >> h <= 8192:
                yield f"fpsample h={h}", lambda i, h=h: each(lambda p: sample(p, k, h, 0), points)
