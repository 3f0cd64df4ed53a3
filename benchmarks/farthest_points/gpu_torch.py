import numpy as np
import torch
import torch_cluster
import torch_fps
from cuda_tools import cuda, flat, waited
from inputs import Calls


def fps(points: np.ndarray, k: int) -> Calls:
    mask = torch.ones(points.shape[:2], dtype=bool, device="cuda")
    yield "torch-fps", waited(torch_fps.farthest_point_sampling, cuda(points), mask, k)
    if points.size * k < 1e10:
        yield "torch_cluster", waited(torch_cluster.fps, *flat(points), k / points.shape[1])
