from typing import Any

import numpy as np
import torch
import torch_cluster  # noqa: F401 (registers its ops)
from cuda_tools import cuda, waited
from inputs import Calls
from jax_tools import rows


def walk(seeds: np.ndarray, length: int, p: float, q: float, **edges: Any) -> Calls:
    arrays = (cuda(np.array(array)) for array in (*rows(**edges), seeds[0]))
    yield "torch_cluster", waited(torch.ops.torch_cluster.random_walk, *arrays, length, p, q)
