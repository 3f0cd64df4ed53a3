from typing import Any

import jax
import numpy as np
from inputs import Calls


def aggregate(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: Any, values: Any, cotangent: Any
) -> Calls:
    in_order = bool(np.all(np.diff(receivers) >= 0))

    @jax.jit
    def op(values: Any, senders: Any, receivers: Any, cotangent: Any) -> Any:
        def total(values: Any) -> Any:
            messages = values[senders]
            return jax.ops.segment_sum(
                messages, receivers, num_nodes[1], indices_are_sorted=in_order
            )

        result, back = jax.vjp(total, values)
        return result, None if cotangent is None else back(cotangent)

    args = jax.device_put((values, senders, receivers, cotangent))
    yield "XLA segment_sum", lambda i: jax.block_until_ready(op(*args))
