"""Turns arguments as users hold them into what kernels take, or says what is wrong with them."""

import functools
import operator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

ArrayLike = Any
"""A JAX or NumPy array, a number, or nested lists of numbers."""


def invalid(op: str, problem: str) -> ValueError:
    return ValueError(f"jaxgraph.{op}: {problem}")


def wrong_type(op: str, problem: str) -> TypeError:
    return TypeError(f"jaxgraph.{op}: {problem}")


def as_array(values: ArrayLike) -> Any:
    """A JAX array as it is, and anything else as a NumPy array unless it holds tracers."""
    if isinstance(values, jax.Array):
        return values
    try:
        return np.asarray(values)
    except jax.errors.TracerArrayConversionError:
        return jnp.asarray(values)


def as_size(op: str, name: str, value: Any, least: int | None = 0) -> int:
    """A static integer."""
    try:
        size = operator.index(value)
    except TypeError:
        raise wrong_type(
            op,
            f"{name} sets a shape, so it must be a Python int, not {value!r}; under jit, close "
            "over it or list it in static_argnames",
        ) from None
    if least is not None and size < least:
        raise invalid(op, f"{name} is {size}; it must be at least {least}")
    return size


def as_capacity(op: str, name: str, value: Any) -> int | None:
    return None if value is None else as_size(op, name, value)


@functools.cache
def _limits(dtype: Any) -> tuple[int, int]:
    return np.iinfo(dtype).min, np.iinfo(dtype).max


def _extremes(integers: np.ndarray) -> tuple[int, int]:
    if integers.ndim == 0:
        return int(integers), int(integers)
    return (int(integers.min()), int(integers.max())) if integers.size else (0, 0)


def require_fit(op: str, name: str, size: int, dtype: Any) -> None:
    """The size of an axis is its padding id, so it has to fit the id type."""
    if size > _limits(dtype)[1]:
        raise invalid(
            op,
            f"{name} is {size}, which does not fit {np.dtype(dtype)} ids; make it smaller, or "
            "enable jax_enable_x64 and build the graph from int64 ids",
        )


def is_small_int(value: Any) -> bool:
    return type(value) is int and abs(value) < 2**31


def as_ids(op: str, name: str, values: ArrayLike, ndim: int | None = 1, clip: bool = False) -> Any:
    """Ids as int32, or as int64 if they are an array of 64-bit integers under x64.

    A value that does not fit is refused, or with `clip` becomes another that is out of range.
    """
    ids = np.asarray(values, np.int32) if is_small_int(values) else as_array(values)
    if ndim is not None and ids.ndim != ndim:
        raise invalid(op, f"{name} has shape {ids.shape}; it must be {ndim}-dimensional")
    if ids.dtype == np.int32:
        return ids
    huge = ids.dtype == object and all(isinstance(value, int) for value in ids.flat)
    if ids.size and not (huge or jnp.issubdtype(ids.dtype, np.integer)):
        hint = "jnp.flatnonzero(..., size=, fill_value=)" if ids.dtype == bool else "astype(int)"
        raise wrong_type(op, f"{name} has dtype {ids.dtype}; convert it to integers with {hint}")
    widest = jax.dtypes.canonicalize_dtype(np.int64)
    given_wide = hasattr(values, "dtype") and ids.dtype.itemsize == 8
    if isinstance(ids, jax.Array):
        dtype = widest if given_wide else np.dtype(np.int32)
        if jnp.issubdtype(ids.dtype, np.unsignedinteger) and ids.dtype.itemsize == dtype.itemsize:
            ids = jnp.minimum(ids, np.asarray(np.iinfo(dtype).max, ids.dtype))
        return ids.astype(dtype)
    low, high = _extremes(ids)
    dtype = widest if given_wide or not -(2**31) <= low <= high < 2**31 else np.dtype(np.int32)
    least, most = _limits(dtype)
    if low < least or high > most:
        if not clip:
            raise invalid(
                op,
                f"{name} holds {high if high > most else low}, which does not fit {dtype}; "
                "number the ids from 0, or enable jax_enable_x64",
            )
        ids = np.clip(ids, max(low, least), min(high, most))
    return np.asarray(ids).astype(dtype, copy=False)


def as_id_list(op: str, name: str, values: ArrayLike) -> Any:
    """Ids of any shape, or just one, in a row."""
    ids = as_ids(op, name, values, ndim=None)
    return ids if ids.ndim == 1 else ids.reshape(-1)


def as_id_pairs(op: str, senders: ArrayLike, receivers: ArrayLike, clip: bool = False) -> Any:
    """Two arrays of ids that broadcast."""
    senders = as_ids(op, "senders", senders, None, clip)
    receivers = as_ids(op, "receivers", receivers, None, clip)
    try:
        np.broadcast_shapes(senders.shape, receivers.shape)
    except ValueError:
        raise invalid(
            op,
            f"senders has shape {senders.shape} and receivers {receivers.shape}; give as many of "
            "each, or shapes that broadcast",
        ) from None
    return senders, receivers


def as_values(op: str, name: str, values: ArrayLike) -> Any:
    """An array of any dtype that JAX has. Integers that JAX would wrap to 32 bits are refused."""
    array = as_array(values)
    if isinstance(array, jax.Array):
        return array
    if not any(jnp.issubdtype(array.dtype, kind) for kind in (np.number, np.bool_)):
        raise wrong_type(op, f"{name} must be one array of numbers, not {type(values).__name__}")
    narrow = jax.dtypes.canonicalize_dtype(array.dtype)
    if array.dtype.kind in "iu" and narrow != array.dtype:
        least, most = _limits(narrow)
        for value in _extremes(array):
            if not least <= value <= most:
                raise invalid(
                    op,
                    f"{name} holds {value}, which does not fit {narrow}; convert it to floats, or "
                    "enable jax_enable_x64",
                )
    return array


def as_floats(op: str, name: str, values: ArrayLike) -> Any:
    """float32, or float64 under x64 for float64 and for integers too wide for float32."""
    array = as_array(values)
    if array.dtype == np.float32:
        return array
    if not any(jnp.issubdtype(array.dtype, kind) for kind in (np.floating, np.integer, np.bool_)):
        raise wrong_type(op, f"{name} has dtype {array.dtype}; it must hold real numbers")
    wide = array.dtype.itemsize >= (8 if jnp.issubdtype(array.dtype, np.floating) else 4)
    dtype = jax.dtypes.canonicalize_dtype(np.float64 if wide else np.float32)
    return array if array.dtype == dtype else array.astype(dtype)


def as_weights(op: str, values: ArrayLike | None, edges: int, name: str = "weights") -> Any:
    if values is None:
        return None
    weights = as_floats(op, name, values)
    require_per_edge(op, name, weights, (edges,))
    return weights


def require_per_edge(op: str, name: str, values: Any, shape: tuple[int, ...]) -> None:
    if values.shape != shape:
        raise invalid(op, f"{name} has shape {values.shape}; give one for each edge: {shape}")


def as_mask(op: str, name: str, values: ArrayLike | None, shape: tuple[int, ...]) -> Any:
    if values is None:
        return None
    mask = as_array(values)
    if mask.size and not (mask.dtype == bool or jnp.issubdtype(mask.dtype, np.integer)):
        raise wrong_type(op, f"{name} has dtype {mask.dtype}; compare it with 0 to get booleans")
    if mask.shape != shape:
        raise invalid(op, f"{name} has shape {mask.shape}; it must have shape {shape}")
    return mask if mask.dtype == bool else mask != 0


def require_key(op: str, key: Any, optional: bool = False) -> None:
    if not isinstance(key, jax.Array | np.ndarray) and not (optional and key is None):
        raise wrong_type(op, f"key is {key!r}; pass jax.random.key(seed)")


def key_words(op: str, key: Any) -> Any:
    """The uint32 words of one typed or raw key. Call it under jit, where it is free."""
    if key is None:
        return None
    if jnp.issubdtype(key.dtype, jax.dtypes.prng_key):
        key = jax.random.key_data(key)
    if key.dtype != np.uint32 or key.shape not in ((2,), (4,)):
        raise wrong_type(
            op,
            f"key must be one key from jax.random.key(seed), not {key.dtype}{list(key.shape)}; "
            "use jax.vmap for many keys",
        )
    return key
