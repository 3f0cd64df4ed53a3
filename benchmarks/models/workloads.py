from functools import partial
from typing import Any

import numpy as np
from inputs import Inputs, Workload, big, power_law, seeded
from numpy.random import Generator

FEATURES, CLASSES = 128, 47


def block(rng: Generator, scale: float) -> Inputs:
    """The shape of a sample's outermost hop: five edges for each receiver, in order."""
    senders, receivers = int(480_000 * scale), int(140_000 * scale)
    return dict(
        senders=(rng.random(5 * receivers) ** 2 * senders).astype(np.int32),
        receivers=np.arange(receivers, dtype=np.int32).repeat(5),
        num_nodes=(senders, receivers),
    )


def unsorted(rng: Generator, scale: float) -> Inputs:
    graph = power_law(rng, 70_000 * scale, 700_000 * scale)
    return dict(graph, num_nodes=(graph["num_nodes"],) * 2)


def messages(job: str, target: float, edges: Any, gradient: bool) -> Workload:
    def make(rng: Generator, scale: float) -> Inputs:
        graph = edges(rng, scale)
        values, cotangent = (rng.random((n, FEATURES), np.float32) for n in graph["num_nodes"])
        return dict(graph, values=values, cotangent=cotangent if gradient else None)

    return Workload(job, target, make)


def training(hidden: int, rng: Generator, scale: float) -> Inputs:
    """Three mean-SAGE layers. Each has a matrix for a node, one for its neighbors, and a bias."""
    graph = seeded(rng, big(rng, scale), 1024, fanouts=(15, 10, 5))
    shapes = [(FEATURES, hidden), (hidden, hidden), (hidden, CLASSES)]
    layers = [
        [rng.normal(0, rows**-0.5, s).astype(np.float32) for s in [(rows, columns)] * 2 + [columns]]
        for rows, columns in shapes
    ]
    features = rng.random((graph["num_nodes"], FEATURES), np.float32) - 0.5
    labels = rng.integers(CLASSES, size=graph["num_nodes"], dtype=np.int32)
    return dict(graph, layers=layers, features=features, labels=labels)


# The peer of `aggregate` is XLA's gather and segment sum; those of `spmm` are DGL and PyG.
WORKLOADS = {
    f"{job}_{edges.__name__}{'_grad' * gradient}": messages(job, target, edges, gradient)
    for job, target in [("aggregate", 4), ("spmm", 1)]
    for edges in (block, unsorted)
    for gradient in (False, True)
} | {f"graphsage_{n}": Workload("graphsage", 2, partial(training, n)) for n in (64, 256)}
