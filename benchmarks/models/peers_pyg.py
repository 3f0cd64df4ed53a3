from typing import Any

import numpy as np
import pyg_lib
import torch
from inputs import Calls
from models.torch_tools import backward, load, with_gradient
from pyg_tools import long, rows
from torch_geometric.nn import SAGEConv
from torch_sparse import SparseTensor


def spmm(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: Any, values: Any, cotangent: Any
) -> Calls:
    matrix = SparseTensor(long(receivers), col=long(senders), sparse_sizes=num_nodes[::-1])
    matrix.fill_cache_()
    yield "torch_sparse", with_gradient(matrix.matmul, values, cotangent)
    csr = matrix.to_torch_sparse_csr_tensor()
    yield "torch CSR", with_gradient(lambda x: torch.sparse.mm(csr, x, "sum"), values, cotangent)


def graphsage(
    seeds: np.ndarray, fanouts: Any, layers: Any, features: Any, labels: Any, **edges: Any
) -> Calls:
    """Each node is expanded once and each layer is trimmed, which is PyG's fastest way."""
    features, labels, seeds, csr = (
        torch.from_numpy(features),
        long(labels),
        long(seeds),
        rows(**edges),
    )
    model = torch.nn.ModuleList(SAGEConv(*own.shape) for own, _, _ in layers)
    for conv, arrays in zip(model, layers, strict=True):
        parameters = conv.lin_r.weight, conv.lin_l.weight, conv.lin_l.bias
        for parameter, array in zip(parameters, arrays, strict=True):
            load(parameter, array)

    def edge_list(receivers: Any, senders: Any, sizes: Any) -> Any:
        return torch.stack([senders, receivers])

    def matrix(receivers: Any, senders: Any, sizes: Any) -> Any:
        return SparseTensor(
            receivers, col=senders, sparse_sizes=sizes, is_sorted=True, trust_data=True
        )

    def step(i: int, layout: Any) -> None:
        sample = pyg_lib.sampler.neighbor_sample(*csr, seeds[i % 16], list(fanouts))
        receivers, senders, nodes, _, new_nodes, new_edges = sample
        hidden = features.index_select(0, nodes)
        for hops, conv in zip(range(len(model), 0, -1), model, strict=True):
            targets, used = sum(new_nodes[:hops]), sum(new_edges[:hops])
            block = layout(receivers[:used], senders[:used], (targets, len(hidden)))
            hidden = conv((hidden, hidden[:targets]), block)
            hidden = hidden.relu() if hops > 1 else hidden
        backward(model, hidden, labels[seeds[i % 16]])

    yield "PyG edge_index", lambda i: step(i, edge_list)
    yield "PyG SparseTensor", lambda i: step(i, matrix)
