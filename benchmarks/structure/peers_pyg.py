from typing import Any

import numpy as np
from inputs import Calls
from pyg_tools import long, matrix
from torch_geometric import utils


def remove_edges(
    senders: np.ndarray, receivers: np.ndarray, edge_ids: np.ndarray, **_: Any
) -> Calls:
    def masked(_: int) -> tuple[np.ndarray, ...]:
        keep = np.ones(len(senders), bool)
        keep[edge_ids] = False
        return senders[keep], receivers[keep], np.flatnonzero(keep)

    yield "NumPy", masked


def subgraph(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: int, node_ids: np.ndarray
) -> Calls:
    index, nodes = long(np.stack([senders, receivers])), long(node_ids)
    yield "PyG", lambda i: utils.subgraph(nodes, index, relabel_nodes=True, num_nodes=num_nodes)
    csr = matrix(senders, receivers, num_nodes).tocsr()
    yield "SciPy", lambda i: csr[node_ids][:, node_ids]


def has_edges(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    csr = matrix(**edges).tocsr()
    yield "SciPy", lambda i: csr[second, first]
