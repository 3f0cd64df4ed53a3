"""Makes an eager call as cheap as a jitted one, by checking its arguments only while tracing."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

import jax
import numpy as np

from jaxgraph._arguments import is_small_int
from jaxgraph._status import PYTREES

_Op = TypeVar("_Op", bound=Callable[..., Any])

# A name has one meaning throughout the API.
_STATIC = frozenset(
    {"check", "disjoint", "loop", "metric", "power", "replace", "sort", "strategy"}
    | {"fanout", "fanouts", "k", "length", "max_clusters", "max_edges", "max_nodes", "num_samples"}
)
_NUMBERS = frozenset({"max_distance", "radius", "size", "start"})
_NEVER_CONVERTED = frozenset(map(np.dtype, (bool, np.int32, np.float32)))


def checked_once(op: _Op) -> _Op:
    """Calls `op` through `jit` if its arguments would reach it unchanged, and otherwise as it is.

    `op` must read no value of a JAX array, or of a NumPy array of a dtype that JAX keeps.
    """
    names = list(inspect.signature(op).parameters)
    jitted = jax.jit(op, static_argnames=_STATIC.intersection(names), inline=True)

    @functools.wraps(op)
    def call(*args: Any, **keywords: Any) -> Any:
        try:
            ready = list(map(_for_jit, names, args))
            named = {name: _for_jit(name, value) for name, value in keywords.items()}
        except _NeedsConverting:
            pass
        else:
            return jitted(*ready, **named)
        return op(*args, **keywords)

    return cast(_Op, call)


class _NeedsConverting(Exception):
    pass


class _StaticDict(dict[Any, Any]):
    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


def _for_jit(name: str, value: Any) -> Any:
    if name in _STATIC:
        return _hashable(value)
    if _is_traceable(value) or (type(value) is float and name in _NUMBERS):
        return value
    if name in _NUMBERS and is_small_int(value):
        return np.int32(value)
    raise _NeedsConverting


def _hashable(value: Any) -> Any:
    kind = type(value)
    if kind in (int, bool, str) or value is None:
        return value
    if kind in (tuple, list):
        return tuple(map(_hashable, value))
    if kind is dict:
        return _StaticDict({key: _hashable(part) for key, part in value.items()})
    raise _NeedsConverting


def _is_traceable(value: Any) -> bool:
    if value is None or type(value) in PYTREES or isinstance(value, jax.Array):
        return True
    if type(value) is np.ndarray:
        return value.dtype in _NEVER_CONVERTED
    # JAX sorts the keys, so they have to be of one type.
    alike = type(value) is dict and len(set(map(type, value))) == 1
    return alike and all(map(_is_traceable, value.values()))
