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


def checked_ids(
    op: str, name: str, ids: Any, size: int, check: bool, batch_rank: int = 0
) -> tuple[jax.Array, jax.Array]:
    """Returns `ids` with the bad ones as padding, and a status. Under `check`, those raise."""
    out = _check_ids(
        op, dict(ids=ids), batch_rank=batch_rank, argument=name, size=size, check=check
    )
    return out["ids"], out["status"]


@Kernel
def _check_ids(operands: Shapes, **_: Any) -> Shapes:
    return dict(ids=operands["ids"])


@Kernel
def _require(operands: Shapes, **_: Any) -> Shapes:
    return dict(holds=operands["holds"])
