import matscipy_neighbours
import numpy as np
import torch
import torch_cluster
import vesin
from inputs import Calls
from pyg_tools import each, flat
from pykdtree.kdtree import KDTree
from scipy.spatial import cKDTree
from torch_geometric.nn.pool.consecutive import consecutive_cluster


def knn(points: np.ndarray, k: int) -> Calls:
    if points.shape[-1] > 8:
        clouds = torch.from_numpy(points)
        yield "PyTorch", lambda i: [torch.cdist(p, p).topk(k, largest=False) for p in clouds]
        return
    cloud, batch = flat(points)
    yield "torch_cluster", lambda i: torch_cluster.knn(cloud, cloud, k, batch, batch)
    yield "pykdtree", lambda i: [KDTree(p).query(p, k) for p in points]
    yield "SciPy", lambda i: each(lambda p: cKDTree(p).query(p, k, workers=-1), points)


def ball(points: np.ndarray, radius: float, k: int) -> Calls:
    """The queries are the first half of each cloud."""
    (cloud, batch), (queries, owner) = flat(points), flat(points[:, : points.shape[1] // 2])
    yield "torch_cluster", lambda i: torch_cluster.radius(cloud, queries, radius, batch, owner, k)


def radius(points: np.ndarray, cell: np.ndarray, radius: float) -> Calls:
    search = vesin.NeighborList(cutoff=radius, full_list=True)
    yield "vesin", lambda i: search.compute(points, cell, True, "PS", copy=False)
    system = dict(cutoff=radius, positions=points, cell=cell, pbc=[True] * 3)
    yield "matscipy-neighbours", lambda i: matscipy_neighbours.neighbour_list("ijS", **system)


def voxel(points: np.ndarray, size: float) -> Calls:
    cloud, sides = torch.from_numpy(points[0]), torch.full((3,), size)
    yield "PyG", lambda i: consecutive_cluster(torch_cluster.grid_cluster(cloud, sides))
