from collections.abc import Iterator

import jax
import numpy as np
from inputs import Calls
from ours_tools import fixed

import jaxgraph as jg


def some_rows(points: np.ndarray, queries: int) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """A sample of (cloud, query), each with its squared distances to the whole cloud."""
    rng = np.random.default_rng(0)
    for cloud, query in rng.integers((len(points), queries), size=(300, 2)):
        yield (cloud, query), sum((axis - axis[query]) ** 2 for axis in points[cloud].T)


def knn(points: np.ndarray, k: int) -> Calls:
    def verify(found: jg.Neighbors) -> None:
        for row, squared in some_rows(points, points.shape[1]):
            nearest = np.argsort(squared, kind="stable")[:k]
            np.testing.assert_array_equal(found.indices[row], nearest)
            np.testing.assert_array_equal(found.distances[row], np.sqrt(squared[nearest]))

    return fixed(jax.vmap(lambda p: jg.knn(p, p, k)), verify, points)


def ball(points: np.ndarray, radius: float, k: int) -> Calls:
    size = points.shape[1]

    def verify(indices: np.ndarray) -> None:
        for row, squared in some_rows(points, size // 2):
            inside = np.flatnonzero(np.sqrt(squared) < radius)
            np.testing.assert_array_equal(indices[row], np.r_[inside, [size] * k][:k])

    op = jax.vmap(lambda p: jg.ball_query(p, p[: size // 2], radius, k).indices)
    return fixed(op, verify, points)


def radius(points: np.ndarray, cell: np.ndarray, radius: float) -> Calls:
    room = int(1.1 * len(points) ** 2 / np.linalg.det(cell) * 4 / 3 * np.pi * radius**3)

    def verify(pairs: jg.RadiusGraph) -> None:
        """These cells are over twice the radius across, so only the nearest image can count."""
        atoms, rows = (array.astype(np.float32).astype(float) for array in (points, cell))
        for atom in np.random.default_rng(0).integers(len(points), size=100):
            shifts = -np.rint((atoms - atoms[atom]) @ np.linalg.inv(rows))
            vectors = (atoms - atoms[atom] + shifts @ rows).astype(np.float32)
            near = np.flatnonzero(np.sqrt(sum(vectors.T**2)) < radius)
            near, edges = near[near != atom], pairs.graph.receivers == atom
            np.testing.assert_array_equal(pairs.graph.senders[edges], near)
            np.testing.assert_array_equal(pairs.shifts[edges], shifts[near])

    return fixed(
        lambda p, c: jg.radius_graph(p, radius, cell=c, max_edges=room), verify, points, cell
    )


def voxel(points: np.ndarray, size: float) -> Calls:
    def verify(clusters: jg.Clusters) -> None:
        voxels = np.floor(points[0] / size).astype(int)
        _, firsts, voxel_of = np.unique(voxels, axis=0, return_index=True, return_inverse=True)
        np.testing.assert_array_equal(clusters.labels, np.argsort(np.argsort(firsts))[voxel_of])

    return fixed(lambda p: jg.voxel_grid(p, size), verify, points[0])
