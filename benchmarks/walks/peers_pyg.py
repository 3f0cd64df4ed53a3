from typing import Any

import numpy as np
import pyg_lib
import torch
import torch_cluster  # noqa: F401 (registers its ops)
from inputs import Calls
from pyg_tools import long, rows


def walk(seeds: np.ndarray, length: int, p: float, q: float, **edges: Any) -> Calls:
    csr, seeds = rows(**edges), long(seeds)
    step = torch.ops.torch_cluster.random_walk
    yield "torch_cluster", lambda i: step(*csr, seeds[i % 16], length, p, q)
    if p == q == 1:
        yield "pyg-lib", lambda i: pyg_lib.sampler.random_walk(*csr, seeds[i % 16], length)
