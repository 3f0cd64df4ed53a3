"""Generators of benchmark inputs, as NumPy arrays that are the same in every environment."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

Inputs = dict[str, Any]
Calls = Iterator[tuple[str, Callable[[int], Any]]]
"""What a job yields: a library's name, and its i-th timed call."""


class Workload(NamedTuple):
    """`make(rng, scale)` returns the keyword arguments of the function named `job`."""

    job: str
    target: float
    make: Callable[[Generator, float], Inputs]


class NoDataError(Exception):
    """The workload needs a file of real data, and no folder was given."""


def stored(name: str) -> Inputs:
    folder = os.environ.get("JAXGRAPH_DATA")
    if not folder:
        raise NoDataError(f"{name}.npz")
    with np.load(Path(folder, f"{name}.npz")) as file:
        return {key: value if value.ndim else value.item() for key, value in file.items()}


def lidar(**more: Any) -> Inputs:
    return dict(points=stored("lidar")["points"][None], **more)


def shapes(rng: Generator, batch: int, size: float) -> np.ndarray:
    """Points on the surfaces of random ellipsoids."""
    points = rng.normal(size=(batch, int(size), 3))
    points /= np.linalg.norm(points, axis=-1, keepdims=True)
    return (points * rng.uniform(0.3, 1.0, (batch, 1, 3))).astype(np.float32)


def scenes(rng: Generator, batch: int, size: float) -> np.ndarray:
    """Sweeps that thin out with range: flat ground with upright walls."""
    shape = (batch, int(size))
    reach, angle = 2 + rng.exponential(15, shape), rng.uniform(0, 2 * np.pi, shape)
    wall = rng.random(shape) < 0.3
    reach = np.where(wall, np.ceil(reach / 8) * 8, reach)
    height = np.where(wall, rng.uniform(0, 4, shape), rng.normal(0, 0.03, shape))
    return np.stack([reach * np.cos(angle), reach * np.sin(angle), height], -1).astype(np.float32)


def features(rng: Generator, batch: int, size: float, width: int = 64) -> np.ndarray:
    hidden = shapes(rng, batch, size) @ rng.normal(size=(3, width))
    return (np.tanh(hidden) + rng.normal(0, 0.1, hidden.shape)).astype(np.float32)


def power_law(rng: Generator, num_nodes: float, num_edges: float) -> Inputs:
    """A symmetric multigraph with heavy-tailed degrees; node ids and edges in random order."""
    num_nodes, half = int(num_nodes), int(num_edges) // 2
    names = rng.permutation(num_nodes).astype(np.int32)
    a, b = names[(rng.random((2, half)) ** 2 * num_nodes).astype(np.int64)]
    b = np.where(a == b, (b + 1) % num_nodes, b).astype(np.int32)
    return dict(senders=np.r_[a, b], receivers=np.r_[b, a], num_nodes=num_nodes)


def weighted(rng: Generator, graph: Inputs) -> Inputs:
    """Adds weights that agree in both directions of an edge."""
    value = rng.random(graph["num_nodes"], np.float32)
    return dict(graph, weights=(value[graph["senders"]] + value[graph["receivers"]]) % 1 + 0.01)


def seeded(rng: Generator, graph: Inputs, size: int, **more: Any) -> Inputs:
    """Adds 16 batches of distinct seeds. Each timed call takes the next batch."""
    seeds = [rng.choice(graph["num_nodes"], size, replace=False) for _ in range(16)]
    return dict(graph, seeds=np.array(seeds, np.int32), **more)


def big(rng: Generator, scale: float) -> Inputs:
    return power_law(rng, 1e6 * scale, 25e6 * scale)


def medium(rng: Generator, scale: float) -> Inputs:
    return power_law(rng, 5e5 * scale, 5e6 * scale)
