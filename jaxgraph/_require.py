"""Errors from the data, for ops that are written in JAX."""

from typing import Any

import jax

from jaxgraph._primitive import Kernel, Shapes


def require(op: str, holds: jax.Array, values: jax.Array, message: str, check: bool) -> jax.Array:
    """Under `check`, raises `message` with a `{value}` at which `holds` is false.

    Returns `holds`, which the op's results must depend on, or XLA deletes the check.
    """
    if not check:
        return holds
    return _require(op, dict(holds=holds, values=values), message=message, check=True)["holds"]


@Kernel
def _require(operands: Shapes, **_: Any) -> Shapes:
    return dict(holds=operands["holds"])
