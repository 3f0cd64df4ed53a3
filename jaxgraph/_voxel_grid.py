"""Grouping points by the cells of a regular grid."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._arguments import ArrayLike, as_capacity, as_floats, invalid
from jaxgraph._clouds import Clouds, as_clouds
from jaxgraph._clusters import Clusters
from jaxgraph._eager import checked_once
from jaxgraph._primitive import Kernel, Shape, Shapes

_OP = "voxel_grid"


@checked_once
def voxel_grid(
    points: ArrayLike,
    size: ArrayLike,
    *,
    max_clusters: int | None = None,
    mask: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    check: bool = True,
) -> Clusters:
    """Groups the points that share `floor(points / size)`. The grid has no bounds.

    Args:
      points: `[..., N, D]`. Leading axes are a batch.
      size: a voxel's side, or `[D]` of them. It may be traced.
      max_clusters: the capacity, for all of `sizes` together; N by default.
      mask: `[..., N]`, false for absent points. Points that are not finite are absent too.
      sizes: `[B]`, the sizes of clouds that lie one after another along N. No two share a voxel.
      check: whether a side that is not positive, bad `sizes` or too small a capacity raises.

    Returns:
      The occupied voxels, numbered in order of their lowest point.
    """
    clouds = as_clouds(_OP, points, mask, sizes)
    available, dims = clouds.points.shape[-2:]
    if type(size) is not float:
        size = as_floats(_OP, "size", size)
        if size.shape not in ((), (dims,)):
            raise invalid(_OP, f"size has shape {size.shape}; give one number, or {dims}")
    room = as_capacity(_OP, "max_clusters", max_clusters)
    if room is not None and room > np.iinfo(np.int32).max:
        raise invalid(_OP, f"max_clusters is {room}, too many for int32 labels")
    return _group(clouds, size, max_clusters=available if room is None else room, check=check)


@functools.partial(jax.jit, static_argnames=("max_clusters", "check"))
def _group(clouds: Clouds, size: Any, **options: Any) -> Clusters:
    points = clouds.points
    size = jnp.broadcast_to(size.astype(points.dtype), clouds.batch + points.shape[-1:])
    operands = dict(clouds.operands(), size=size)
    return Clusters(**_voxel_grid(_OP, operands, batch_rank=len(clouds.batch), **options))


@Kernel
def _voxel_grid(operands: Shapes, *, max_clusters: int, **_: Any) -> Shapes:
    return dict(
        labels=Shape(operands["points"].shape[:1], jnp.int32),
        count=Shape((), jnp.int32),
        members=Shape((max_clusters,), jnp.int32),
    )
