from typing import Any

import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
from dgl_tools import indexed
from inputs import Calls
from models.torch_tools import backward, load, with_gradient
from torch import from_numpy


def spmm(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: Any, values: Any, cotangent: Any
) -> Calls:
    graph = dgl.create_block((from_numpy(senders), from_numpy(receivers)), *num_nodes)
    graph.create_formats_()
    yield "DGL", with_gradient(lambda x: dgl.ops.copy_u_sum(graph, x), values, cotangent)


def graphsage(
    seeds: np.ndarray, fanouts: Any, layers: Any, features: Any, labels: Any, **edges: Any
) -> Calls:
    features, labels, seeds = from_numpy(features), from_numpy(labels).long(), from_numpy(seeds)
    model = torch.nn.ModuleList(dgl.nn.SAGEConv(*own.shape, "mean") for own, _, _ in layers)
    for conv, arrays in zip(model, layers, strict=True):
        parameters = conv.fc_self.weight, conv.fc_neigh.weight, conv.fc_self.bias
        for parameter, array in zip(parameters, arrays, strict=True):
            load(parameter, array)

    def step(batch: Any, nodes: Any, blocks: list[Any]) -> None:
        hidden = features.index_select(0, nodes)
        for conv, block in zip(model, blocks, strict=True):
            hidden = conv(block, hidden)
            hidden = hidden if conv is model[-1] else hidden.relu()
        backward(model, hidden, labels[batch])

    graph = indexed(dtype=torch.int64, **edges)
    sampler = dgl.dataloading.NeighborSampler(fanouts[::-1])

    def fused(i: int) -> None:
        nodes, batch, blocks = sampler.sample_blocks(graph, seeds[i % 16].long())
        step(batch, nodes, blocks)

    yield "DGL fused", fused
    indptr, indices, _ = graph.adj_tensors("csc")
    csc = gb.fused_csc_sampling_graph(indptr.int(), indices.int())

    def graphbolt(i: int) -> None:
        nodes, blocks = seeds[i % 16], []
        for fanout in fanouts:
            hop, receivers = csc.sample_neighbors(nodes, torch.tensor([fanout])), len(nodes)
            nodes, rows = gb.unique_and_compact_csc_formats(hop.sampled_csc, nodes)
            layout = "csc", (rows.indptr, rows.indices, torch.arange(len(rows.indices)).int())
            blocks.insert(0, dgl.create_block(layout, len(nodes), receivers))
        step(seeds[i % 16], nodes, blocks)

    yield "GraphBolt", graphbolt
