"""All pairs within a radius, in open space or in periodic cells."""

import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._arguments import (
    ArrayLike,
    as_array,
    as_floats,
    as_mask,
    as_size,
    invalid,
    wrong_type,
)
from jaxgraph._batches import over_batch
from jaxgraph._clouds import Clouds, as_clouds, as_length
from jaxgraph._eager import checked_once
from jaxgraph._gather import take
from jaxgraph._graph import Graph
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import WithGraph
from jaxgraph._status import pytree

_MOST_CELL_AXES = 6  # As in lib/core/lattice.h.


@pytree
class RadiusGraph(WithGraph):
    """A graph over points, sorted by (receiver, sender, shift).

    Attributes:
      shifts: `[max_edges, D]` integers, or None without a cell. An edge's vector is
        `points[sender] - points[receiver] + shifts @ cell`. Padding has zeros.
    """

    shifts: jax.Array | None


@checked_once
def radius_graph(
    points: ArrayLike,
    radius: ArrayLike,
    *,
    max_edges: int,
    cell: ArrayLike | None = None,
    pbc: ArrayLike = True,
    loop: bool = False,
    mask: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    check: bool = True,
) -> RadiusGraph:
    """Joins, in both directions, every two points that are strictly nearer than `radius`.

    Args:
      points: `[..., N, D]`. Leading axes are a batch. They may lie outside the cell.
      radius: one number, which may be traced.
      max_edges: the capacity, for all of `sizes` together.
      cell: `[D, D]`, or one a cloud, with lattice vectors as rows. It may be traced, triclinic and
        smaller than the radius. A point's own images are its neighbors.
      pbc: which rows of `cell` are periodic: a bool, `[D]`, or one a cloud. The rest are ignored.
      loop: whether each point has an edge to itself, with no shift.
      mask: `[..., N]`, false for absent points. Points that are not finite are absent too.
      sizes: `[B]`, the sizes of clouds that lie one after another along N.
      check: whether too small a capacity, a negative radius, a singular cell or bad `sizes` raise.
        If not, `ok` is false, the first edges that fit are kept, and `needed_edges` has the need.
    """
    op = "radius_graph"
    clouds, radius = as_clouds(op, points, mask, sizes), as_length(op, "radius", radius)
    max_edges, dims = as_size(op, "max_edges", max_edges), clouds.points.shape[-1]
    if max_edges > np.iinfo(np.int32).max:
        raise invalid(op, f"max_edges is {max_edges}, too many for int32 ids")
    if cell is None:
        return _find(clouds, radius, None, None, max_edges=max_edges, loop=bool(loop), check=check)
    if dims > _MOST_CELL_AXES:
        raise invalid(op, f"points has {dims} axes; with a cell, the most is {_MOST_CELL_AXES}")
    cell, pbc = _as_cell(op, clouds, cell), _as_pbc(op, clouds, pbc)
    return _find(clouds, radius, cell, pbc, max_edges=max_edges, loop=bool(loop), check=check)


@checked_once
def edge_vectors(
    points: ArrayLike,
    radius_graph: RadiusGraph | Graph,
    *,
    cell: ArrayLike | None = None,
    sizes: ArrayLike | None = None,
    fill: ArrayLike = 1.0,
) -> jax.Array:
    """Returns `points[sender] - points[receiver] + shifts @ cell` for each edge.

    The result is differentiable in `points` and `cell`, which may have moved since the search.

    Args:
      points: `[..., N, D]`.
      radius_graph: a RadiusGraph, or any Graph over the points.
      cell: `[D, D]`, or one a cloud. It is required if, and only if, the graph has shifts.
      sizes: `[B]`, which says whose cell is whose.
      fill: every component of a padded edge. Zero would make the gradient of a length NaN.

    Returns:
      `[..., max_edges, D]`.
    """
    op = "edge_vectors"
    clouds = as_clouds(op, points, None, sizes)
    if isinstance(radius_graph, RadiusGraph):
        graph, shifts = radius_graph.graph, radius_graph.shifts
    elif isinstance(radius_graph, Graph):
        graph, shifts = radius_graph, None
    else:
        kind = type(radius_graph).__name__
        raise wrong_type(op, f"radius_graph must be a RadiusGraph or a Graph, not {kind}")
    shape = clouds.points.shape
    if (
        graph.bipartite
        or graph.node_mask.shape != shape[:-1]
        or (shifts is not None and shifts.shape[-1] != shape[-1])
    ):
        raise invalid(op, f"points has shape {shape}; pass the points that the graph was made for")
    if cell is None and shifts is not None:
        raise invalid(op, "the graph is periodic; pass the cell that it was made with")
    if cell is not None and shifts is None:
        raise invalid(op, "the graph has no shifts for cell; pass cell to radius_graph as well")
    cell = None if cell is None else _as_cell(op, clouds, cell)
    return _vectors(clouds, graph.senders, graph.receivers, shifts, cell, fill)


def _broadcasts(shape: tuple[int, ...], to: tuple[int, ...]) -> bool:
    pairs = zip(shape[::-1], to[::-1], strict=False)
    return len(shape) <= len(to) and all(own in (1, full) for own, full in pairs)


def _as_cell(op: str, clouds: Clouds, cell: ArrayLike) -> Any:
    cell, square = as_floats(op, "cell", cell), (clouds.points.shape[-1],) * 2
    if cell.shape[-2:] != square or not _broadcasts(cell.shape[:-2], clouds.each):
        each = f" or {clouds.each + square}" if clouds.each else ""
        raise invalid(
            op,
            f"cell has shape {cell.shape}; it must be {square}{each}, with lattice vectors as rows "
            "(jnp.diag makes one from a box's sides, and a cell for each cloud needs sizes)",
        )
    return cell


def _as_pbc(op: str, clouds: Clouds, pbc: ArrayLike) -> Any:
    """None stands for all true, which saves an eager call a transfer."""
    if pbc is True:
        return None
    pbc, dims = as_array(pbc), clouds.points.shape[-1]
    if not _broadcasts(pbc.shape, shape := (*clouds.each, dims)):
        raise invalid(op, f"pbc has shape {pbc.shape}; give a bool, or shape ({dims},) or {shape}")
    return as_mask(op, "pbc", pbc, pbc.shape)


@functools.partial(jax.jit, static_argnames=("max_edges", "loop", "check"))
def _find(clouds: Clouds, radius: Any, cell: Any, pbc: Any, **options: Any) -> RadiusGraph:
    dtype, dims = clouds.points.dtype, clouds.points.shape[-1]
    if cell is not None:
        dtype = np.promote_types(dtype, cell.dtype)
        cell = jnp.broadcast_to(cell.astype(dtype), (*clouds.each, dims, dims))
        pbc = jnp.broadcast_to(True if pbc is None else pbc, cell.shape[:-1])
    radius = jnp.broadcast_to(radius.astype(dtype), clouds.batch)
    operands = dict(clouds.astype(dtype).operands(), radius=radius, cell=cell, pbc=pbc)
    out = _radius_graph("radius_graph", operands, batch_rank=len(clouds.batch), **options)
    shifts = out.pop("shifts", None)
    return RadiusGraph(Graph(**out), shifts)


@jax.jit
def _vectors(
    clouds: Clouds, senders: Any, receivers: Any, shifts: Any, cell: Any, fill: Any
) -> jax.Array:
    def of_item(
        points: Any, sizes: Any, senders: Any, receivers: Any, shifts: Any, cell: Any
    ) -> Any:
        vectors = take(points, senders) - take(points, receivers)
        if cell is not None:
            if sizes is not None:
                ends = jnp.zeros_like(senders, shape=len(points) + 1)
                cloud = ends.at[jnp.cumsum(sizes)].add(1, mode="drop").cumsum()
                cell = take(cell, take(cloud, receivers))
            # Not a matrix product, which a GPU would round to fewer bits.
            # A row that is not periodic has no shifts, and may hold anything.
            for axis in range(points.shape[1]):
                steps = shifts[:, axis, None].astype(cell.dtype)
                vectors += steps * jnp.where(steps != 0, cell[..., axis, :], 0)
        real = (senders < len(points))[:, None]
        return jnp.where(real, vectors, jnp.asarray(fill, vectors.dtype))

    sizes = clouds.operands()["sizes"]
    if cell is not None:
        if cell.ndim == 2:
            sizes, cell = None, jnp.broadcast_to(cell, clouds.batch + cell.shape)
        else:
            cell = jnp.broadcast_to(cell, clouds.each + cell.shape[-2:])
    mapped = over_batch(of_item, len(clouds.batch))
    return mapped(clouds.points, sizes, senders, receivers, shifts, cell)


@Kernel
def _radius_graph(operands: Shapes, *, max_edges: int, **_: Any) -> Shapes:
    nodes, dims = operands["points"].shape
    ids = Shape((max_edges,), jnp.int32)
    shifts = dict(shifts=Shape((max_edges, dims), jnp.int32)) if "cell" in operands else {}
    return dict(senders=ids, receivers=ids, node_mask=Shape((nodes,), bool), **shifts)
