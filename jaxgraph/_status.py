"""The status that every result carries: whether it is whole, and what sizes it needed."""

import dataclasses
import json
from typing import Any, TypeVar, dataclass_transform

import jax
import jax.numpy as jnp
from jax import export

from jaxgraph._summary import summarize

OK, NEEDED_NODES, NEEDED_EDGES, STATUS_WORDS = range(4)  # As in lib/core/status.h.

_Class = TypeVar("_Class", bound=type)

PYTREES: set[type] = set()


def static(**options: Any) -> Any:
    """Marks a field that is part of a pytree's structure, and not one of its arrays."""
    return dataclasses.field(metadata={"static": True}, **options)


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(static,))
def pytree(cls: _Class) -> _Class:
    """Makes a frozen dataclass that JAX can look into. Sizes come from trailing axes only."""
    jax.tree_util.register_dataclass(dataclasses.dataclass(frozen=True, eq=False, repr=False)(cls))
    PYTREES.add(cls)
    cls.__repr__ = summarize  # type: ignore[method-assign, assignment]
    export.register_pytree_node_serialization(
        cls,
        serialized_name=f"jaxgraph.{cls.__name__}",
        serialize_auxdata=lambda static_fields: json.dumps(static_fields).encode(),
        deserialize_auxdata=lambda text: _with_tuples(json.loads(text)),
    )
    return cls


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


class Checked:
    """A result with a `status` array."""

    status: jax.Array

    @property
    def ok(self) -> jax.Array:
        """False if this result, or one that it was made from, was cut or had bad input."""
        return self.status[..., OK] != 0


def all_ok(first: jax.Array, *others: jax.Array) -> jax.Array:
    """The `first` status, and ok only if all are."""
    is_flag = jnp.arange(STATUS_WORDS) == OK
    for other in others:
        first = jnp.where(is_flag, first & other, first)
    return first
