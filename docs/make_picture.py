"""Draws images/overview.png, beside this file. It needs matplotlib and SciPy."""

from pathlib import Path
from typing import Any

import jax
import matplotlib.pyplot as plt
import numpy as np
from matplotlib.collections import LineCollection
from PIL import Image
from scipy.spatial import Delaunay

import jaxgraph as jg

PICTURE = Path(__file__).parent / "images/overview.png"
SAMPLES, LEVELS, INK = 900, 3, "#1f2937"


def inside(points: np.ndarray) -> np.ndarray:
    """A ring with five lobes."""
    radius, angle = np.hypot(*points.T), np.arctan2(*points.T)
    return (radius > 0.24) & (radius < 0.83 + 0.17 * np.cos(5 * angle))


def uneven_cloud(rng: np.random.Generator) -> np.ndarray:
    points = np.r_[rng.uniform(-1, 1, (9000, 2)), rng.normal((-0.45, 0.3), 0.27, (14000, 2))]
    return points[inside(points)].astype(np.float32)


def triangulate(points: np.ndarray) -> jg.Graph:
    """The sides of the Delaunay triangles, but for those that bridge a gap."""
    corners = Delaunay(points).simplices
    ends = np.stack([corners.ravel(), np.roll(corners, 1, axis=1).ravel()])
    lengths = np.linalg.norm(points[ends[0]] - points[ends[1]], axis=1)
    return jg.Graph.from_edges(*ends, len(points), mask=lengths < 1.8 * np.median(lengths))


def dots(axes: Any, title: str, points: np.ndarray, area: float) -> None:
    hue = (points[:, 0] - points[:, 1] + 1.4) / 3.1
    axes.scatter(*points.T, s=area, c=plt.cm.plasma(hue), linewidths=0, zorder=2)
    axes.set(xlim=(-1.03, 1.03), ylim=(-0.93, 1.05), aspect=1)
    axes.set_title(title, color=INK, fontsize=11)
    axes.axis("off")


def mesh(axes: Any, title: str, graph: jg.Graph, points: Any, area: float) -> None:
    ends = np.stack([graph.senders, graph.receivers], axis=1)[graph.edge_mask]
    axes.add_collection(LineCollection(np.asarray(points)[ends], colors="#a8b0bd", linewidths=0.6))
    dots(axes, title, np.asarray(points)[graph.node_mask], area)


def main() -> None:
    figure, panels = plt.subplots(1, 4, figsize=(11, 3.1), dpi=130)
    figure.subplots_adjust(0.005, 0.01, 0.995, 0.85, wspace=0.03)
    cloud = uneven_cloud(np.random.default_rng(0))
    dots(panels[0], f"An uneven cloud\n{len(cloud):,} points", cloud, 1.2)
    points = cloud[jg.farthest_point_sample(cloud, SAMPLES).indices]
    graph = triangulate(points)
    mesh(panels[1], f"farthest_point_sample\n{SAMPLES} points, triangulated", graph, points, 7)
    for level, key in enumerate(jax.random.split(jax.random.key(0), LEVELS), 1):
        nearness = 1 / np.linalg.norm(jg.edge_vectors(points, graph), axis=1)
        clusters = jg.neighbor_matching(graph, nearness, key=key)
        graph, points = jg.coarsen(graph, clusters).graph, jg.pool(points, clusters)
        if level in (1, LEVELS):
            title = f"coarsen, level {level}\n{graph.num_nodes} nodes"
            mesh(panels[2 if level == 1 else 3], title, graph, points, 7 * 1.8**level)
    figure.canvas.draw()
    picture = Image.fromarray(np.asarray(figure.canvas.buffer_rgba())).convert("RGB")
    picture.quantize(128, Image.Quantize.MAXCOVERAGE, kmeans=1).save(PICTURE, optimize=True)


if __name__ == "__main__":
    main()
