from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from inputs import Calls
from jax_tools import jitted


def sort_pairs(first: Any, second: Any) -> tuple[Any, Any, Any]:
    """Two sorts on one key each, which XLA hands to CUB, are faster than one on both."""
    order = jnp.argsort(second)
    first, order = jax.lax.sort_key_val(first[order], order)
    return first, second[order], order


def simple(senders: np.ndarray, receivers: np.ndarray, **_: Any) -> Calls:
    def merge(senders: Any, receivers: Any) -> Any:
        *ends, order = sort_pairs(senders, receivers)
        runs = jnp.cumsum(jnp.r_[False, (jnp.diff(ends[0]) | jnp.diff(ends[1])) != 0])
        blank = jnp.zeros_like(order)
        merged = [blank.at[runs].set(end) for end in ends]
        return merged, blank.at[runs].add(1), blank.at[order].set(runs, unique_indices=True)

    return jitted(merge, senders, receivers)


def index(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> Calls:
    def build(senders: Any, receivers: Any) -> Any:
        indptr = jnp.r_[0, jnp.bincount(receivers, length=num_nodes).cumsum()]
        return indptr, sort_pairs(receivers, senders)[1:]

    return jitted(build, senders, receivers)
