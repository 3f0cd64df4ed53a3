from typing import Any

import numpy as np
import torch
import torch_cluster
from cuda_tools import cuda, waited
from inputs import Calls
from torch_geometric import utils


def match(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, weights: np.ndarray) -> Calls:
    edges = map(cuda, (senders, receivers, weights))
    yield "torch_cluster", waited(torch_cluster.graclus_cluster, *edges, num_nodes)


def simple(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, **_: Any) -> Calls:
    index, ones = cuda(np.stack([senders, receivers])), torch.ones(len(senders), device="cuda")
    yield "PyG", waited(utils.coalesce, index, ones, num_nodes)
