from typing import Any

import jax
import numpy as np
from inputs import Calls
from jax_tools import jitted


def aggregate(
    senders: np.ndarray, receivers: np.ndarray, num_nodes: Any, values: Any, cotangent: Any
) -> Calls:
    in_order = bool(np.all(np.diff(receivers) >= 0))

    def op(values: Any, senders: Any, receivers: Any, cotangent: Any) -> Any:
        def total(values: Any) -> Any:
            messages = values[senders]
            return jax.ops.segment_sum(
                messages, receivers, num_nodes[1], indices_are_sorted=in_order
            )

        result, back = jax.vjp(total, values)
        return result, None if cotangent is None else back(cotangent)

    return jitted(op, values, senders, receivers, cotangent, library="XLA segment_sum")
