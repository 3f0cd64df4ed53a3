from typing import Any

import numpy as np
import torch
from cuda_tools import cuda, waited
from inputs import Calls


def aggregate(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: Any, values: Any, cotangent: Any
) -> Calls:
    """cuSPARSE, with the matrix and its transpose built beforehand."""
    ends, ones = cuda(np.stack([receivers, senders])), torch.ones(len(senders), device="cuda")
    matrix = torch.sparse_coo_tensor(ends, ones, num_nodes[::-1])
    pairs = [(matrix, values), (matrix.T, cotangent)][: 1 if cotangent is None else 2]
    pairs = [(left.to_sparse_csr(), cuda(right)) for left, right in pairs]
    yield "torch CSR, prebuilt", waited(lambda: [left @ right for left, right in pairs])
