"""Inputs in the forms that the PyG family and the specialist libraries take."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import torch
from scipy import sparse

POOL = ThreadPoolExecutor(os.cpu_count())


def each(call: Callable[[np.ndarray], Any], clouds: np.ndarray) -> list[Any]:
    """Spreads clouds over the cores, for libraries that take one cloud a call."""
    return list(POOL.map(call, clouds))


def long(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).long()


def flat(points: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    batch, size, width = points.shape
    clouds = torch.arange(batch).repeat_interleave(size)
    return torch.from_numpy(points).reshape(-1, width), clouds


def matrix(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, **_: Any) -> Any:
    return sparse.coo_array((np.ones(len(senders), "f4"), (receivers, senders)), (num_nodes,) * 2)


def rows(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: int
) -> tuple[torch.Tensor, torch.Tensor]:
    order = np.argsort(receivers.astype(np.int64) * num_nodes + senders)
    indptr = np.r_[0, np.bincount(receivers, minlength=num_nodes).cumsum()]
    return long(indptr), long(senders[order])
