from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from inputs import Calls
from jax_tools import jitted, rows


def blocks(seeds: np.ndarray, fanouts: tuple[int, ...], weights: Any = None, **edges: Any) -> Calls:
    """An easier job than ours: it draws with replacement, and numbers the nodes in order of id."""

    def sample(key: Any, nodes: Any, indptr: Any, indices: Any) -> Any:
        hops = []
        for own, fanout in zip(jax.random.split(key, len(fanouts)), fanouts, strict=True):
            bounds = indptr[nodes, None], indptr[nodes + 1, None]
            places = jax.random.randint(own, (len(nodes), fanout), *bounds)
            ids = jnp.r_[nodes, indices[places].ravel()]
            nodes, labels = jnp.unique(ids, size=len(ids), return_inverse=True)
            hops.append((nodes, labels, places))
        return hops

    if weights is None:
        yield from jitted(sample, jax.random.key(0), seeds[0], *rows(**edges))
