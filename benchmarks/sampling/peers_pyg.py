from typing import Any

import numpy as np
import pyg_lib
import torch
import torch_sparse  # noqa: F401 (registers its ops)
from inputs import Calls, Inputs
from pyg_tools import long, rows


def blocks(
    seeds: np.ndarray, fanouts: tuple[int, ...], weights: np.ndarray | None = None, **edges: Any
) -> Calls:
    if weights is not None:
        return
    (indptr, indices), seeds = rows(**edges), long(seeds)

    def hops(i: int, hop: Any) -> Any:
        nodes = seeds[i % 16]
        for fanout in fanouts:
            nodes = hop(nodes, fanout)[2]

    def sample_adj(nodes: Any, fanout: int) -> Any:
        return torch.ops.torch_sparse.sample_adj(indptr, indices, nodes, fanout, False)

    def neighbor_sample(nodes: Any, fanout: int) -> Any:
        return pyg_lib.sampler.neighbor_sample(indptr, indices, nodes, [fanout])

    yield "torch_sparse", lambda i: hops(i, sample_adj)
    yield "pyg-lib", lambda i: hops(i, neighbor_sample)


def khop(seeds: np.ndarray, fanouts: tuple[int, ...], **edges: Any) -> Calls:
    csr, seeds = rows(**edges), long(seeds)
    yield "pyg-lib", lambda i: pyg_lib.sampler.neighbor_sample(*csr, seeds[i % 16], list(fanouts))


def temporal(
    seeds: np.ndarray,
    fanouts: tuple[int, ...],
    edge_times: np.ndarray,
    node_times: np.ndarray,
    recent: bool,
    senders: np.ndarray,
    receivers: np.ndarray,
    num_nodes: int,
) -> Calls:
    order = np.argsort(receivers.astype(np.int64) << 32 | edge_times)
    indptr = long(np.r_[0, np.bincount(receivers, minlength=num_nodes).cumsum()])
    indices, edge_times = long(senders[order]), long(edge_times[order])
    # pyg-lib also takes the edges at a seed's own time.
    seeds, times = long(seeds), long(node_times[seeds] - 1)

    def sample(i: int) -> Any:
        return pyg_lib.sampler.neighbor_sample(
            indptr,
            indices,
            seeds[i % 16],
            list(fanouts),
            edge_time=edge_times,
            seed_time=times[i % 16],
            disjoint=True,
            temporal_strategy="last" if recent else "uniform",
        )

    yield "pyg-lib", sample


def hetero(
    seeds: np.ndarray, fanouts: tuple[int, ...], sizes: dict[str, int], relations: Inputs
) -> Calls:
    indptr, indices, seeds = {}, {}, long(seeds)
    for relation, ends in relations.items():
        indptr[relation], indices[relation] = rows(*ends, max(sizes.values()))
    counts = {relation: list(fanouts) for relation in relations}
    sample = pyg_lib.sampler.hetero_neighbor_sample
    yield "pyg-lib", lambda i: sample(indptr, indices, {"paper": seeds[i % 16]}, counts, csc=True)
