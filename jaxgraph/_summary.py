"""The one-line form in which every result prints."""

import dataclasses
from typing import Any

import jax
import numpy as np

_MOST_SHOWN = 8
_GRAPH_SIZES = "num_nodes", "max_nodes", "num_edges", "max_edges"
_FAILURE = "ok", "needed_nodes", "needed_edges"


def summarize(result: Any) -> str:
    """Counts for a graph, and fields for the rest. Only short arrays show their values."""
    fields = dataclasses.fields(result)
    names = [field.name for field in fields if field.name != "status"]
    if not _is_readable(result):
        return _call(result, names)
    with jax.ensure_compile_time_eval():
        if "node_mask" in names and hasattr(result, "max_edges"):
            static = [field.name for field in fields if field.metadata.get("static")]
            names = [name for name in _GRAPH_SIZES if hasattr(result, name)]
            names += [name for name in static if name not in names]
        if not np.all(result.ok):
            names += [name for name in _FAILURE if hasattr(result, name)]
        return _call(result, names)


def _is_readable(result: Any) -> bool:
    """JAX also fills these types with tracers, shapes and axis numbers, which have no counts."""
    if not all(map(_has_values, jax.tree.leaves(result))):
        return False
    return getattr(getattr(result, "status", None), "ndim", 0) > 0


def _has_values(leaf: Any) -> bool:
    if isinstance(leaf, jax.Array) and not isinstance(leaf, jax.core.Tracer):
        return not leaf.is_deleted() and leaf.is_fully_addressable
    return isinstance(leaf, np.ndarray | np.generic)


def _call(result: Any, names: list[str]) -> str:
    values = {name: getattr(result, name) for name in names}
    shown = [f"{name}={_describe(value)}" for name, value in values.items() if value is not None]
    return f"{type(result).__name__}({', '.join(shown)})"


def _describe(value: Any) -> str:
    if type(value) is tuple:
        return f"({', '.join(map(_describe, value))})"
    if isinstance(value, dict):
        return f"{{{', '.join(map(_spell_key, value))}}}"
    if not (hasattr(value, "shape") and hasattr(value, "dtype")):
        return repr(value)
    if _has_values(value) and value.size <= _MOST_SHOWN and (value.size or value.ndim == 1):
        return _spell(np.asarray(value).tolist())
    return f"{value.dtype}{list(value.shape)}"


def _spell_key(key: Any) -> str:
    """A dict shows its keys alone, and a relation its middle name alone."""
    return str(key[1] if isinstance(key, tuple) and len(key) == 3 else key)


def _spell(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_spell, value))}]"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)
