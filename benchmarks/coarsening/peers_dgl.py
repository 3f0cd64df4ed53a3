from typing import Any

import dgl
import dgl.geometry
import numpy as np
from dgl_tools import build, indexed
from inputs import Calls
from torch import from_numpy


def match(weights: np.ndarray, **edges: Any) -> Calls:
    graph = indexed(**edges)
    yield "DGL", lambda i: dgl.geometry.neighbor_matching(graph, from_numpy(weights))


def simple(**edges: Any) -> Calls:
    yield "DGL", lambda i: dgl.to_simple(build(**edges), writeback_mapping=True)
