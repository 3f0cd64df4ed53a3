from typing import Any

import numpy as np
import torch
from cuda_tools import cuda, waited
from inputs import Calls
from torch_geometric import utils


def remove_edges(
    senders: np.ndarray, receivers: np.ndarray, edge_ids: np.ndarray, **_: Any
) -> Calls:
    def masked(index: torch.Tensor, dropped: torch.Tensor) -> Any:
        keep = torch.ones_like(index[0], dtype=bool).index_fill_(0, dropped, False)
        kept = keep.nonzero()[:, 0]
        return index[:, kept], kept

    yield "PyTorch", waited(masked, cuda(np.stack([senders, receivers])), cuda(edge_ids))


def subgraph(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: int, node_ids: np.ndarray
) -> Calls:
    index, nodes = cuda(np.stack([senders, receivers])), cuda(node_ids)
    yield "PyG", waited(utils.subgraph, nodes, index, relabel_nodes=True, num_nodes=num_nodes)


def sort_edges(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> Calls:
    index = cuda(np.stack([senders, receivers]))
    yield "PyG", waited(utils.sort_edge_index, index, num_nodes=num_nodes)


def unique(senders: np.ndarray, **_: Any) -> Calls:
    yield "PyTorch", waited(torch.unique, cuda(senders), return_inverse=True)
