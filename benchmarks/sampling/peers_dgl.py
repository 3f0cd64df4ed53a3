from typing import Any

import dgl
import dgl.graphbolt as gb
import numpy as np
import torch
from dgl_tools import indexed
from inputs import Calls
from torch import from_numpy


def blocks(
    seeds: np.ndarray, fanouts: tuple[int, ...], weights: np.ndarray | None = None, **edges: Any
) -> Calls:
    seeds, prob = from_numpy(seeds), None if weights is None else "w"
    # DGL 2.3's fused sampler loses most of its nodes on int32 ids, so it is given int64.
    for name, dtype in ("DGL fused", torch.int64), ("DGL", torch.int32):
        graph, batches = indexed(dtype=dtype, **edges), seeds.to(dtype)
        if prob:
            graph.edata[prob] = from_numpy(weights)
        sampler = dgl.dataloading.NeighborSampler(fanouts[::-1], prob=prob, fused=name != "DGL")
        yield name, lambda i, s=sampler, g=graph, b=batches: s.sample_blocks(g, b[i % 16])
    yield from graphbolt(graph, "sample_neighbors", seeds, fanouts, prob)


def labor(seeds: np.ndarray, fanouts: tuple[int, ...], **edges: Any) -> Calls:
    graph, seeds = indexed(**edges), from_numpy(seeds)
    sampler = dgl.dataloading.LaborSampler(fanouts[::-1])
    yield "DGL", lambda i: sampler.sample_blocks(graph, seeds[i % 16])
    yield from graphbolt(graph, "sample_layer_neighbors", seeds, fanouts)


def graphbolt(
    graph: dgl.DGLGraph, method: str, seeds: Any, fanouts: tuple[int, ...], prob: str | None = None
) -> Calls:
    indptr, indices, edge_ids = graph.adj_tensors("csc")
    attributes = {key: value[edge_ids.long()] for key, value in graph.edata.items()}
    attributes[gb.ORIGINAL_EDGE_ID] = edge_ids
    fused = gb.fused_csc_sampling_graph(indptr, indices, edge_attributes=attributes)

    def hops(i: int) -> Any:
        nodes = seeds[i % 16]
        for fanout in fanouts:
            hop = getattr(fused, method)(nodes, torch.tensor([fanout]), probs_name=prob)
            nodes, _ = gb.unique_and_compact_csc_formats(hop.sampled_csc, nodes)

    yield "GraphBolt", hops
