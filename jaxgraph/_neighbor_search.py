"""Up to k neighbors for each query: the nearest, or the first within a radius."""

import functools
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._arguments import ArrayLike, as_size, invalid
from jaxgraph._batches import over_batch
from jaxgraph._clouds import Clouds, as_clouds, as_length
from jaxgraph._eager import checked_once
from jaxgraph._gather import take
from jaxgraph._graph import Graph
from jaxgraph._neighbors import Neighbors
from jaxgraph._primitive import Kernel, Shape, Shapes

_QUERY_NAMES = ("queries", "query_mask", "query_sizes")


@checked_once
def knn(
    points: ArrayLike,
    queries: ArrayLike,
    k: int,
    *,
    max_distance: ArrayLike | None = None,
    metric: str = "euclidean",
    mask: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    query_mask: ArrayLike | None = None,
    query_sizes: ArrayLike | None = None,
    check: bool = True,
) -> Neighbors:
    """Finds the k points nearest to each query, exactly. Ties go to the lowest id.

    Args:
      points: `[..., N, D]`. Leading axes are a batch.
      queries: `[..., Q, D]`. Their leading axes broadcast with those of `points`.
      k: how many to find. Where there are fewer, the row ends in padding.
      max_distance: keeps only points strictly nearer than this. It may be traced.
      metric: "euclidean", or "cosine" for one minus the cosine. Zero vectors are then absent.
      mask, query_mask: `[..., N]` and `[..., Q]`, false for absent points and queries. Those that
        are not finite are absent too.
      sizes, query_sizes: `[B]` each, the sizes of clouds that lie one after another. Each query
        then searches its own cloud.
      check: whether a negative `max_distance` or bad sizes raise, or give a false `ok`.

    Returns:
      Rows with the nearest first. `distances` is differentiable in `points` and `queries`.
    """
    op = "knn"
    clouds = as_clouds(op, points, mask, sizes)
    asking = _as_queries(op, clouds, queries, query_mask, query_sizes)
    limit = None if max_distance is None else as_length(op, "max_distance", max_distance)
    k, cosine = as_size(op, "k", k), _is_cosine(op, metric)
    return _search(clouds, asking, limit, op=op, k=k, cosine=cosine, check=check)


@checked_once
def ball_query(
    points: ArrayLike,
    queries: ArrayLike,
    radius: ArrayLike,
    k: int,
    *,
    mask: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    query_mask: ArrayLike | None = None,
    query_sizes: ArrayLike | None = None,
    check: bool = True,
) -> Neighbors:
    """Finds the k lowest ids strictly within `radius` of each query, as PointNet++ does.

    `radius` may be traced. The other arguments are those of `knn`, whose `max_distance` gives the
    nearest k in a ball.

    Returns:
      Rows in order of id. `distances` is differentiable in `points` and `queries`.
    """
    op = "ball_query"
    clouds = as_clouds(op, points, mask, sizes)
    asking = _as_queries(op, clouds, queries, query_mask, query_sizes)
    radius, k = as_length(op, "radius", radius), as_size(op, "k", k)
    return _search(clouds, asking, radius, op=op, k=k, cosine=False, check=check)


@checked_once
def knn_graph(
    points: ArrayLike,
    k: int,
    *,
    loop: bool = False,
    max_distance: ArrayLike | None = None,
    metric: str = "euclidean",
    mask: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    check: bool = True,
) -> Graph:
    """Gives each point an edge from each of its k nearest.

    With `loop`, a point competes for its own k places. The other arguments are those of `knn`.

    Returns:
      A graph with room for `N * k` edges, sorted by receiver and then nearest first. Its
      `node_mask` is false for absent points.
    """
    op = "knn_graph"
    clouds, k = as_clouds(op, points, mask, sizes), as_size(op, "k", k)
    if (edges := clouds.points.shape[-2] * k) > np.iinfo(np.int32).max:
        raise invalid(op, f"k is {k}, which makes {edges} edges, too many for int32 ids")
    limit = None if max_distance is None else as_length(op, "max_distance", max_distance)
    return _link(clouds, limit, k=k, loop=bool(loop), cosine=_is_cosine(op, metric), check=check)


def _is_cosine(op: str, metric: str) -> bool:
    if metric not in ("euclidean", "cosine"):
        raise invalid(op, f"metric is {metric!r}; it must be 'euclidean' or 'cosine'")
    return metric == "cosine"


def _as_queries(op: str, clouds: Clouds, queries: Any, mask: Any, sizes: Any) -> Clouds:
    asking = as_clouds(op, queries, mask, sizes, _QUERY_NAMES)
    pairs = zip(clouds.batch[::-1], asking.batch[::-1], strict=False)
    if clouds.points.shape[-1] != asking.points.shape[-1] or any(
        a != b and 1 not in (a, b) for a, b in pairs
    ):
        raise invalid(
            op,
            f"points has shape {clouds.points.shape} and queries {asking.points.shape}; their last "
            "axes must be equal, and their leading axes must broadcast",
        )
    counts = [None if side.sizes is None else side.sizes.shape[-1] for side in (clouds, asking)]
    if counts[0] != counts[1]:
        have = ["is not given" if n is None else f"has {n} entries" for n in counts]
        raise invalid(
            op,
            f"sizes {have[0]} and query_sizes {have[1]}; give both, with an entry for each cloud",
        )
    return asking


@functools.partial(jax.jit, static_argnames=("op", "k", "cosine", "check"))
def _search(
    clouds: Clouds, asking: Clouds, radius: Any, *, op: str, k: int, cosine: bool, check: bool
) -> Neighbors:
    dtype = np.promote_types(clouds.points.dtype, asking.points.dtype)
    batch = jnp.broadcast_shapes(clouds.batch, asking.batch)

    def aligned(side: Clouds) -> list[Any]:
        missing = tuple(range(len(batch) - len(side.batch)))
        arrays = side.astype(dtype).operands().values()
        return [None if a is None else jnp.expand_dims(a, missing) for a in arrays]

    names = ("points", "mask", "sizes", *_QUERY_NAMES)
    operands = dict(zip(names, aligned(clouds) + aligned(asking), strict=True))
    if radius is not None:
        operands["radius"] = jnp.broadcast_to(radius.astype(dtype), batch)
    out = _neighbors(
        op, operands, batch_rank=len(batch), k=k, by_id=op != "knn", cosine=cosine, check=check
    )
    out["distances"] = _differentiable(
        cosine, out["distances"], out["indices"], operands["points"], operands["queries"]
    )
    return Neighbors(**out)


@functools.partial(jax.jit, static_argnames=("k", "loop", "cosine", "check"))
def _link(clouds: Clouds, radius: Any, **options: Any) -> Graph:
    operands = clouds.operands()
    if radius is not None:
        operands["radius"] = jnp.broadcast_to(radius.astype(clouds.points.dtype), clouds.batch)
    rank = len(clouds.batch)
    return Graph(**_neighbor_graph("knn_graph", operands, batch_rank=rank, by_id=False, **options))


@functools.partial(jax.custom_jvp, nondiff_argnums=(0,))
def _differentiable(cosine: bool, distances: Any, indices: Any, points: Any, queries: Any) -> Any:
    """The kernel's distances, which keep their bits, with the tangents of a formula in JAX."""
    return distances


@_differentiable.defjvp
def _distance_tangents(cosine: bool, primals: Any, tangents: Any) -> Any:
    distances, indices, points, queries = primals
    batch = indices.shape[:-2]
    # Padding is flat, and so is the tip of the cone, out to where XLA flushes the squares to zero.
    tip = math.sqrt(2 * points.shape[-1] * float(jnp.finfo(distances.dtype).tiny))
    smooth = jnp.isfinite(distances) & (cosine | (distances > tip))

    def measure(*sides: Any) -> Any:
        sides = tuple(_unit_vectors(side) if cosine else side for side in sides)
        points, queries = (jnp.broadcast_to(side, batch + side.shape[-2:]) for side in sides)
        vectors = over_batch(take, len(batch))(points, indices) - queries[..., None, :]
        squared = jnp.square(jnp.where(smooth[..., None], vectors, 1)).sum(-1)
        return squared / 2 if cosine else jnp.sqrt(squared)

    return _differentiable(cosine, *primals), jax.jvp(measure, (points, queries), tangents[2:])[1]


def _unit_vectors(vectors: jax.Array) -> jax.Array:
    largest = jnp.abs(jax.lax.stop_gradient(vectors)).max(-1, keepdims=True)
    present = jnp.isfinite(largest) & (largest > 0)
    scaled = jnp.where(present, vectors, 1) / jnp.where(present, largest, 1)
    return scaled / jnp.linalg.norm(scaled, axis=-1, keepdims=True)


@Kernel
def _neighbors(operands: Shapes, *, k: int, **_: Any) -> Shapes:
    queries = operands["queries"]
    return dict(
        indices=Shape((queries.shape[0], k), jnp.int32),
        distances=Shape((queries.shape[0], k), queries.dtype),
        count=Shape(queries.shape[:1], jnp.int32),
    )


@Kernel
def _neighbor_graph(operands: Shapes, *, k: int, **_: Any) -> Shapes:
    nodes = operands["points"].shape[0]
    ids = Shape((nodes * k,), jnp.int32)
    return dict(senders=ids, receivers=ids, node_mask=Shape((nodes,), bool))
