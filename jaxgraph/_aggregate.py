"""Message passing, pooling and interpolation."""

import functools
import math
from typing import Any, Literal

import jax
import jax.numpy as jnp

from jaxgraph._arguments import (
    ArrayLike,
    as_floats,
    as_values,
    invalid,
    require_per_edge,
    wrong_type,
)
from jaxgraph._batches import over_batch
from jaxgraph._blocks import Block
from jaxgraph._clusters import Clusters, require_clusters
from jaxgraph._eager import checked_once
from jaxgraph._graph import Graph, node_slots
from jaxgraph._linear_kernels import positions, readable
from jaxgraph._messages import Reduction, reduce_floats, reduce_integers
from jaxgraph._neighbors import Neighbors

Reduce = Literal["sum", "mean", "max"]


def aggregate(
    values: ArrayLike,
    structure: Graph | Block | Neighbors,
    *,
    reduce: Reduce = "sum",
    weights: ArrayLike | None = None,
    check: bool = True,
) -> jax.Array:
    """Reduces `weights * values` over each receiver's senders, with no copy for each edge.

    It is differentiable in `values` and `weights`, to any order. Padded slots are never read.

    Args:
      values: `[N, ...]`, a row for each node slot on the senders' side, or for each point searched.
        If `structure` is a batch, its leading axes come first.
      structure: the edges.
      reduce: "sum", "mean" or "max". A mean divides by the number of edges, whatever their weights.
        The gradient of a maximum goes to the first edge that attains it.
      weights: one for each edge slot: `[max_edges]`, or `[Q, k]` for `Neighbors`.
      check: whether an id that is out of range raises, or counts as padding.

    Returns:
      A row for each node slot of a `Graph`, each seed of a `Block` or each query of a `Neighbors`,
      and 0 where there is no edge. Without weights, the sum and maximum of integers are integers.
    """
    op = "aggregate"
    if isinstance(structure, Neighbors):
        edges, batch, rows = structure.indices.shape, structure.indices.shape[:-2], None
    elif isinstance(structure, Graph | Block):
        graph = structure.graph if isinstance(structure, Block) else structure
        edges, batch = graph.senders.shape, graph.senders.shape[:-1]
        rows = node_slots(graph.node_mask)[0]
        if graph.receivers.shape != edges:
            raise invalid(op, "the graph's senders and receivers differ in length; use from_edges")
    else:
        raise wrong_type(
            op,
            f"structure must be a Graph, Block or Neighbors, not {type(structure).__name__}; use "
            "Graph.from_edges, an Adjacency's to_graph(), or a result's .graph",
        )
    if isinstance(structure, Block) and structure.direction != "in":
        raise invalid(
            op,
            "the block was sampled from outgoing edges, so its seeds receive nothing from their "
            "neighbors; sample from graph.incoming(), or pass block.graph",
        )
    if weights is not None:
        weights = _as_numbers(op, "weights", weights)
        require_per_edge(op, "weights", weights, edges)
    values = _as_rows(op, values, batch, rows)
    return _aggregate(values, structure, weights, reduce=_as_reduce(op, reduce), check=check)


def pool(
    values: ArrayLike, clusters: Clusters, *, reduce: Reduce = "mean", check: bool = True
) -> jax.Array:
    """Reduces `values` over each cluster's members, as `aggregate` does over senders.

    Args:
      values: `[N, ...]`, a row for each label. If `clusters` is a batch, its axes come first.
      clusters: the grouping. Rows that have no cluster are never read.
      reduce: "sum", "mean" or "max".
      check: whether a label that is out of range raises, or counts as padding.

    Returns:
      `[max_clusters, ...]`, and 0 for a label that is not in use.
    """
    op = "pool"
    require_clusters(op, clusters)
    values = _as_rows(op, values, clusters.labels.shape[:-1], clusters.labels.shape[-1])
    return _pool(values, clusters, reduce=_as_reduce(op, reduce), check=check)


@checked_once
def interpolate(
    values: ArrayLike, neighbors: Neighbors, *, power: ArrayLike = 2, check: bool = True
) -> jax.Array:
    """Averages `values` over each query's neighbors, weighted by `distance ** -power`.

    A query that lies on some of its neighbors takes their mean, with finite gradients.

    Args:
      values: `[N, ...]`, a row for each point searched. If `neighbors` is a batch, its leading
        axes come first.
      neighbors: from `knn` or `ball_query`. Gradients reach the points through its distances.
      power: zero or more; zero gives the plain mean.
      check: whether an id that is out of range raises, or counts as padding.

    Returns:
      `[Q, ...]`, and 0 for a query with no neighbors.
    """
    op = "interpolate"
    if not isinstance(neighbors, Neighbors):
        raise wrong_type(op, f"neighbors must be a Neighbors, not {type(neighbors).__name__}")
    power = _as_numbers(op, "power", power)
    if power.ndim or not (isinstance(power, jax.core.Tracer) or 0 <= power.item() < math.inf):
        raise invalid(op, f"power is {power}; it must be one finite number, zero or more")
    values = _as_rows(op, values, neighbors.indices.shape[:-2], None)
    return _interpolate(values, neighbors, power, check=check)


def _as_reduce(op: str, reduce: Any) -> str:
    if reduce not in ("sum", "mean", "max"):
        raise invalid(op, f"reduce is {reduce!r}; it must be 'sum', 'mean' or 'max'")
    return reduce


def _as_numbers(op: str, name: str, values: ArrayLike) -> Any:
    array = as_values(op, name, values)
    if not any(jnp.issubdtype(array.dtype, kind) for kind in (jnp.floating, jnp.integer, bool)):
        raise wrong_type(op, f"{name} has dtype {array.dtype}; it must hold real numbers")
    return array


def _as_rows(op: str, values: ArrayLike, batch: tuple[int, ...], rows: int | None) -> Any:
    values = _as_numbers(op, "values", values)
    leading = batch if rows is None else (*batch, rows)
    if values.ndim <= len(batch) or values.shape[: len(leading)] != leading:
        wanted = ", ".join(map(str, [*batch, "N" if rows is None else rows]))
        raise invalid(
            op,
            f"values has shape {values.shape}; it must be [{wanted}, ...], with a row for every "
            "slot, padding included (for a block, gather(features, block.node_ids))",
        )
    return values


def _reduce(
    reduction: Reduction, reduce: str, values: Any, senders: Any, receivers: Any, weights: Any
) -> jax.Array:
    """Gives any shape and dtype to the kernels, which take a matrix of 32- or 64-bit numbers."""
    shape = reduction.rows, *values.shape[1:]
    values = values.reshape(len(values), math.prod(shape[1:]))
    dtype = values.dtype if weights is None else jnp.result_type(values, weights)
    if not jnp.issubdtype(dtype, jnp.floating):
        if weights is None and reduce != "mean":
            return reduce_integers(reduction, reduce, values, senders, receivers).reshape(shape)
        dtype = as_floats(reduction.op, "values", values).dtype
    wide = jnp.float64 if dtype == jnp.float64 else jnp.float32
    weights = None if weights is None else weights.astype(wide)
    result = reduce_floats(reduction, reduce, readable(values, wide), senders, receivers, weights)
    return result.astype(dtype).reshape(shape)


def _over_neighbors(
    op: str, reduce: str, check: bool, values: Any, neighbors: Neighbors, weights: Any
) -> jax.Array:
    queries, k = neighbors.indices.shape
    senders = jnp.where(neighbors.mask, neighbors.indices, len(values)).ravel()
    receivers = positions(senders) // max(k, 1)
    weights = None if weights is None else weights.ravel()
    reduction = Reduction(op, queries, check, sender_name="neighbors.indices")
    return _reduce(reduction, reduce, values, senders, receivers, weights)


@functools.partial(jax.jit, static_argnames=("reduce", "check"))
def _aggregate(values: Any, structure: Any, weights: Any, *, reduce: str, check: bool) -> jax.Array:
    if isinstance(structure, Neighbors):
        over_queries = functools.partial(_over_neighbors, "aggregate", reduce, check)
        return over_batch(over_queries, structure.indices.ndim - 2)(values, structure, weights)
    graph = structure.graph if isinstance(structure, Block) else structure
    receivers, rows = graph.receivers, node_slots(graph.node_mask)[1]
    if isinstance(structure, Block):
        is_other_slot = (receivers > structure.num_seeds) & (receivers <= rows)
        rows = structure.num_seeds
        receivers = jnp.where(is_other_slot, rows, receivers)
    over_edges = functools.partial(_reduce, Reduction("aggregate", rows, check), reduce)
    return over_batch(over_edges, receivers.ndim - 1)(values, graph.senders, receivers, weights)


@functools.partial(jax.jit, static_argnames=("reduce", "check"))
def _pool(values: Any, clusters: Clusters, *, reduce: str, check: bool) -> jax.Array:
    reduction = Reduction("pool", clusters.max_clusters, check, receiver_name="clusters.labels")

    def over_members(values: Any, labels: Any) -> jax.Array:
        return _reduce(reduction, reduce, values, positions(labels), labels, None)

    return over_batch(over_members, clusters.labels.ndim - 1)(values, clusters.labels)


@functools.partial(jax.jit, static_argnames="check")
def _interpolate(values: Any, neighbors: Neighbors, power: Any, *, check: bool) -> jax.Array:
    rank = neighbors.indices.ndim - 2
    real = neighbors.mask & (neighbors.indices >= 0) & (neighbors.indices < values.shape[rank])
    weights = _inverse_distance_weights(neighbors.distances, real, power)
    over_queries = functools.partial(_over_neighbors, "interpolate", "sum", check)
    result = over_batch(over_queries, rank)(values, neighbors, weights)
    return result.astype(values.dtype) if jnp.issubdtype(values.dtype, jnp.floating) else result


def _inverse_distance_weights(distances: Any, real: Any, power: Any) -> jax.Array:
    """A softmax of logarithms, which overflows at no scale, and needs no epsilon to bias it."""
    power, limits = power.astype(distances.dtype), jnp.finfo(distances.dtype)
    coincide = real & (distances < limits.tiny)
    apart = real & ~coincide & (distances <= limits.max)
    logs = jnp.log(jnp.where(apart, distances, 1))
    counted = jnp.where(coincide.any(-1, keepdims=True) & (power > 0), coincide, real)
    logits = -power * jnp.where(real & ~apart & ~coincide, math.log(limits.max), logs)
    return jax.nn.softmax(jnp.where(counted, logits, limits.min)) * counted
