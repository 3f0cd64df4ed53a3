import numpy as np
import torch
import torch_cluster
from cuda_tools import cuda, flat, waited
from inputs import Calls
from torch_geometric.nn.pool.consecutive import consecutive_cluster


def knn(points: np.ndarray, k: int) -> Calls:
    if points.shape[1] < 200_000:
        cloud, batch = flat(points)
        yield "torch_cluster", waited(torch_cluster.knn, cloud, cloud, k, batch, batch)
    if points.shape[1] < 10_000:
        yield "PyTorch", waited(lambda p: torch.cdist(p, p).topk(k, largest=False), cuda(points))


def ball(points: np.ndarray, radius: float, k: int) -> Calls:
    (cloud, batch), (queries, owner) = flat(points), flat(points[:, : points.shape[1] // 2])
    yield "torch_cluster", waited(torch_cluster.radius, cloud, queries, radius, batch, owner, k)


def voxel(points: np.ndarray, size: float) -> Calls:
    cloud, sides = cuda(points[0]), torch.full((3,), size, device="cuda")
    yield "PyG", waited(lambda: consecutive_cluster(torch_cluster.grid_cluster(cloud, sides)))
