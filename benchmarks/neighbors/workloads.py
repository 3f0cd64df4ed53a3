import numpy as np
from inputs import Inputs, Workload, features, lidar, shapes, stored
from numpy.random import Generator


def liquid(rng: Generator, size: float) -> Inputs:
    """Uniform atoms in a cube, at about water's density."""
    side = (size / 0.1) ** (1 / 3)
    return dict(points=rng.uniform(0, side, (int(size), 3)), cell=side * np.eye(3), radius=5.0)


def uniform(rng: Generator, size: float) -> np.ndarray:
    return rng.random((1, int(size), 3), np.float32)


WORKLOADS = {
    "knn_shapes": Workload("knn", 4, lambda r, s: dict(points=shapes(r, 32, 1024 * s), k=20)),
    "knn_lidar": Workload("knn", 4, lambda r, s: lidar(k=16)),
    "knn_million": Workload("knn", 2, lambda r, s: dict(points=uniform(r, 1e6 * s), k=30)),
    "knn_features": Workload("knn", 5, lambda r, s: dict(points=features(r, 32, 1024 * s), k=20)),
    "ball_shapes": Workload(
        "ball", 10, lambda r, s: dict(points=shapes(r, 32, 1024 * s), radius=0.2, k=32)
    ),
    "radius_water": Workload("radius", 2, lambda r, s: dict(stored("water"), radius=5.0)),
    "radius_liquid": Workload("radius", 2, lambda r, s: liquid(r, 100_000 * s)),
    "voxel_lidar": Workload("voxel", 3, lambda r, s: lidar(size=0.1)),
}
