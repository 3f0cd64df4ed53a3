from typing import Any

import jax
import numpy as np
from inputs import Calls
from jax_tools import jitted, rows


def walk(seeds: np.ndarray, length: int, p: float, q: float, **edges: Any) -> Calls:
    def run(key: Any, starts: Any, indptr: Any, indices: Any) -> Any:
        def step(nodes: Any, draws: Any) -> Any:
            begin = indptr[nodes]
            return (indices[begin + (draws * (indptr[nodes + 1] - begin)).astype(int)],) * 2

        draws = jax.random.uniform(key, (length, len(starts)))
        return jax.lax.scan(step, starts, draws, unroll=True)[1].T

    if p == q == 1:
        yield from jitted(run, jax.random.key(0), seeds[0], *rows(**edges))
