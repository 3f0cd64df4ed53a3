"""Inputs in the forms that DGL takes."""

from typing import Any

import dgl
import numpy as np
import torch


def build(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: int, dtype: Any = torch.int32, **_: Any
) -> dgl.DGLGraph:
    ends = torch.from_numpy(senders).to(dtype), torch.from_numpy(receivers).to(dtype)
    return dgl.graph(ends, num_nodes=num_nodes)


def indexed(**edges: Any) -> dgl.DGLGraph:
    """Indexes are built before the clock starts."""
    graph = build(**edges)
    graph.create_formats_()
    return graph
