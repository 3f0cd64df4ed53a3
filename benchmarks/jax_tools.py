"""What the plain JAX peers share."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from inputs import Calls


def jitted(op: Callable[..., Any], *args: Any, library: str = "plain JAX") -> Calls:
    op, args = jax.jit(op), jax.device_put(args)
    yield library, lambda i: jax.block_until_ready(op(*args))


def rows(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> tuple[Any, Any]:
    """The indptr and indices of the incoming edges."""
    ends = jax.lax.sort(jax.device_put((receivers, senders)), num_keys=2)
    return jax.numpy.searchsorted(ends[0], np.arange(num_nodes + 1)), ends[1]
