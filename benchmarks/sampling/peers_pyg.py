from typing import Any

import numpy as np
import pyg_lib
import torch
import torch_sparse  # noqa: F401 (registers its ops)
from inputs import Calls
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
