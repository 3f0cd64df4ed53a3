from typing import Any

import networkit
import numpy as np
import torch
import torch_cluster
import torch_sparse
from inputs import Calls
from pyg_tools import long, matrix
from torch_geometric import utils


def match(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, weights: np.ndarray) -> Calls:
    edges = long(senders), long(receivers), torch.from_numpy(weights)
    yield "torch_cluster", lambda i: torch_cluster.graclus_cluster(*edges, num_nodes)
    once = senders < receivers
    ends = senders[once].astype(np.uint64), receivers[once].astype(np.uint64)
    graph = networkit.GraphFromCoo((weights[once].astype(float), ends), num_nodes, weighted=True)
    graph.removeMultiEdges()
    yield "NetworKit", lambda i: networkit.matching.SuitorMatcher(graph, sortSuitor=False).run()


def simple(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, **_: Any) -> Calls:
    index, ones = long(np.stack([senders, receivers])), torch.ones(len(senders))
    yield "PyG", lambda i: utils.coalesce(index, ones, num_nodes)
    yield "torch_sparse", lambda i: torch_sparse.coalesce(index, ones, num_nodes, num_nodes)
    coo = matrix(senders, receivers, num_nodes)
    yield "SciPy (no edge map)", lambda i: coo.tocsr()


def index(**edges: Any) -> Calls:
    coo = matrix(**edges)
    yield "SciPy", lambda i: coo.tocsr()
