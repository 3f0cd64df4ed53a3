"""Times jaxgraph through its public API: jitted, with default checks, and verified first."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from inputs import Calls

import jaxgraph as jg


def build(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, **_: Any) -> jg.Graph:
    return jg.Graph.from_edges(senders, receivers, num_nodes)


def fixed(op: Callable[..., Any], verify: Callable[[Any], None], *args: Any) -> Calls:
    """Times `op(*args)`, once `verify` has accepted its result, as NumPy arrays."""
    op, args = jax.jit(op), jax.device_put(args)
    verify(jax.tree.map(np.array, op(*args)))
    yield "jaxgraph", lambda i: jax.block_until_ready(op(*args))


def seeded(
    op: Callable[..., Any], verify: Callable[[Any], None], seeds: np.ndarray, *args: Any
) -> Calls:
    """Times `op(key, batch, *args)` on each batch of seeds in turn, and verifies the first."""
    op, args = jax.jit(op), jax.device_put(args)
    batches = [(jax.random.key(i), jnp.asarray(batch)) for i, batch in enumerate(seeds)]
    verify(jax.tree.map(np.array, op(*batches[0], *args)))
    yield "jaxgraph", lambda i: jax.block_until_ready(op(*batches[i % 16], *args))
