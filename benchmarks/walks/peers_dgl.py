from typing import Any

import dgl
import numpy as np
import torch
from dgl_tools import indexed
from inputs import Calls


def walk(seeds: np.ndarray, length: int, p: float, q: float, **edges: Any) -> Calls:
    graph, seeds = indexed(dtype=torch.int64, **edges), torch.from_numpy(seeds).long()
    if p == q == 1:
        yield "DGL", lambda i: dgl.sampling.random_walk(graph, seeds[i % 16], length=length)
    else:
        yield "DGL", lambda i: dgl.sampling.node2vec_random_walk(graph, seeds[i % 16], p, q, length)
