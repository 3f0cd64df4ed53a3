"""What the jobs of both PyTorch peers share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch


def with_gradient(
    op: Callable[[Any], Any], values: np.ndarray, cotangent: Any
) -> Callable[[int], Any]:
    """A timed call of `op(values)`, and of its gradient if there is a cotangent."""
    if cotangent is None:
        return lambda i: op(torch.from_numpy(values))
    leaf = torch.from_numpy(values).requires_grad_()
    return lambda i: torch.autograd.grad(op(leaf), leaf, torch.from_numpy(cotangent))


def load(parameter: Any, array: np.ndarray) -> None:
    parameter.data = torch.from_numpy(array.T.copy())


def backward(model: Any, logits: Any, labels: Any) -> None:
    model.zero_grad()
    torch.nn.functional.cross_entropy(logits, labels).backward()
