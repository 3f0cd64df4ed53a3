"""Farthest point sampling."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._arguments import ArrayLike, as_ids, as_size, invalid, key_words, require_key
from jaxgraph._clouds import Clouds, as_clouds
from jaxgraph._eager import checked_once
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Selection

_OP = "farthest_point_sample"


@checked_once
def farthest_point_sample(
    points: ArrayLike,
    num_samples: int,
    *,
    key: jax.Array | None = None,
    start: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    check: bool = True,
) -> Selection:
    """Picks points one by one, each the farthest from all earlier picks. Ties go to the lowest id.

    Args:
      points: `[..., N, D]`. Leading axes are a batch.
      num_samples: how many to pick from each cloud; at most N.
      key: starts each cloud at its own uniformly random point.
      start: the first pick, for all clouds or for each. Where it is padding or an absent point,
        `key` decides, or else the first point present does.
      mask: `[..., N]`, false for absent points. Points that are not finite are absent too.
      sizes: `[B]`, the sizes of clouds that lie one after another along N.
      check: whether a bad `start` or `sizes` raises, or gives a false `ok`.

    Returns:
      `indices` of shape `[..., num_samples]`, or `[..., B, num_samples]` with `sizes`, padded with
      N. A cloud that runs out of points has a smaller `count`; no index repeats.
    """
    require_key(_OP, key, optional=True)
    clouds = as_clouds(_OP, points, mask, sizes)
    num_samples, available = as_size(_OP, "num_samples", num_samples), clouds.points.shape[-2]
    if num_samples > available:
        raise invalid(_OP, f"num_samples is {num_samples}, but there are only {available} points")
    if start is not None:
        start = as_ids(_OP, "start", start, ndim=None)
    return _sample(clouds, key, start, num_samples=num_samples, check=check)


@functools.partial(jax.jit, static_argnames=("num_samples", "check"))
def _sample(clouds: Clouds, key: Any, start: Any, *, num_samples: int, check: bool) -> Selection:
    batch, key = clouds.batch, key_words(_OP, key)
    if start is not None:
        shape = clouds.each
        try:
            start = jnp.broadcast_to(start, shape)
        except ValueError:
            problem = f"start has shape {start.shape}; give one id, or one a cloud: {shape}"
            raise invalid(_OP, problem) from None
    if key is not None and batch:
        cloud = jnp.arange(math.prod(batch), dtype=jnp.uint32).reshape(*batch, 1)
        key = jnp.concatenate([jnp.broadcast_to(key, batch + key.shape), cloud], axis=-1)
    operands = dict(clouds.operands(), key=key, start=start)
    out = _farthest_points(
        _OP, operands, batch_rank=len(batch), num_samples=num_samples, check=check
    )
    return Selection(**out)


@Kernel
def _farthest_points(operands: Shapes, *, num_samples: int, **_: Any) -> Shapes:
    clouds = operands["sizes"].shape if "sizes" in operands else ()
    return dict(indices=Shape((*clouds, num_samples), jnp.int32), count=Shape(clouds, jnp.int32))
