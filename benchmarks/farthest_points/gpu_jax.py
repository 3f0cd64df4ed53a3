from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from inputs import Calls
from jax_tools import jitted


def fps(points: np.ndarray, k: int) -> Calls:
    def sample(cloud: Any) -> Any:
        def pick(nearest: Any, _: None) -> Any:
            best = nearest.argmax()
            return jnp.minimum(nearest, ((cloud - cloud[best]) ** 2).sum(1)), best

        return jax.lax.scan(pick, jnp.full(len(cloud), jnp.inf), length=k, unroll=8)[1]

    return jitted(jax.vmap(sample), points)
