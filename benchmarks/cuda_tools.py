"""What the PyTorch peers on a GPU share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch


def cuda(array: np.ndarray) -> torch.Tensor:
    tensor = torch.from_numpy(array).cuda()
    return tensor if tensor.is_floating_point() else tensor.long()


def flat(points: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    batch, size, width = points.shape
    return cuda(points).reshape(-1, width), cuda(np.arange(batch).repeat(size))


def waited(op: Callable[..., Any], *args: Any, **named: Any) -> Callable[[int], Any]:
    return lambda i: (op(*args, **named), torch.cuda.synchronize())
