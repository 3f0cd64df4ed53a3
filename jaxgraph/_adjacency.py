"""The CSR index."""

import dataclasses
import functools
from typing import Any, Literal

import jax
import jax.numpy as jnp

from jaxgraph._arguments import ArrayLike, as_ids, as_size, invalid, require_fit, wrong_type
from jaxgraph._graph import Graph, OverNodes, as_graph, edge_operands, join_sides, node_slots
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._status import STATUS_WORDS, pytree, static

Direction = Literal["in", "out"]


@pytree
class Adjacency(OverNodes):
    """A graph's edges grouped by receiver (`direction="in"`) or by sender (`"out"`).

    Build one with `graph.incoming()`, `graph.outgoing()` or `Adjacency.from_csr`.

    Attributes:
      indptr: `[rows + 1]`; node v's edges are at `indptr[v]:indptr[v + 1]`.
      indices: the node at the other end of each edge.
      edge_ids: the id of each edge, or None if that is its position.
      node_mask: as in `Graph`.
      sorted: whether every row is in order of (neighbor, edge id).
      max_edges: the size of the space of edge ids.
    """

    indptr: jax.Array
    indices: jax.Array
    edge_ids: jax.Array | None
    node_mask: Any
    status: jax.Array
    direction: Direction = static()
    sorted: bool = static()
    max_edges: int = static()

    @staticmethod
    def from_csr(
        indptr: ArrayLike,
        indices: ArrayLike,
        edge_ids: ArrayLike | None = None,
        *,
        direction: Direction = "in",
        num_nodes: int | tuple[int, int] | None = None,
        max_edges: int | None = None,
        sorted: bool = False,
        check: bool = True,
    ) -> "Adjacency":
        """Wraps CSR arrays. JAX arrays of int32 or int64 are checked, and not copied.

        Args:
          indptr: `[rows + 1]`, rising from 0. Entries of `indices` past its last are padding.
          indices: each row's neighbors, in any order.
          edge_ids: the id of each entry; by default, its position.
          direction: "in" if a row lists a node's senders, "out" if it lists its receivers.
          num_nodes: a pair (senders, receivers) makes the graph bipartite.
          max_edges: the size of the space of edge ids; `len(indices)` by default.
          sorted: a promise, which is checked, that rows are in order of (neighbor, edge id).
          check: whether bad arrays raise, or give a false `ok`.
        """
        op = "Adjacency.from_csr"
        if direction not in ("in", "out"):
            raise invalid(op, f"direction is {direction!r}; it must be 'in' or 'out'")
        indptr = jnp.asarray(as_ids(op, "indptr", indptr))
        indices = jnp.asarray(as_ids(op, "indices", indices))
        if edge_ids is not None:
            edge_ids = jnp.asarray(as_ids(op, "edge_ids", edge_ids))
            if edge_ids.shape != indices.shape:
                raise invalid(op, f"there are {len(edge_ids)} edge_ids for {len(indices)} indices")
        if not len(indptr):
            raise invalid(op, "indptr is empty; it needs one entry more than there are rows")
        rows = len(indptr) - 1
        sides = num_nodes if isinstance(num_nodes, tuple | list) else [num_nodes]
        slots = [as_size(op, "num_nodes", rows if n is None else n) for n in sides]
        if len(slots) not in (1, 2) or slots[-1 if direction == "in" else 0] != rows:
            raise invalid(
                op,
                f"num_nodes is {num_nodes}, but indptr has {rows} rows; with direction="
                f"{direction!r} they are the {'receivers' if direction == 'in' else 'senders'} of "
                "num_nodes=(senders, receivers)",
            )
        edges = len(indices) if max_edges is None else as_size(op, "max_edges", max_edges)
        require_fit(op, "the number of nodes", max(slots), indices.dtype)
        adjacency = Adjacency(
            indptr,
            indices,
            edge_ids,
            join_sides(jnp.ones(n, bool) for n in slots),
            jnp.ones(STATUS_WORDS, jnp.int32),
            direction,
            bool(sorted),
            edges,
        )
        require_fit(op, "max_edges", edges, edge_id_type(adjacency))
        status = _verify(adjacency, check=check)
        # The arrays bypass the check, so an error could not wait for them to be read.
        if check and not isinstance(status, jax.core.Tracer):
            status.block_until_ready()
        return dataclasses.replace(adjacency, status=status)

    @property
    def num_rows(self) -> int:
        return self.indptr.shape[-1] - 1

    @property
    def num_neighbors(self) -> int:
        """The size of the id space of `indices`."""
        return node_slots(self.node_mask)[0 if self.direction == "in" else 1]

    @property
    def num_edges(self) -> jax.Array:
        return self.indptr[..., -1]

    def to_graph(self, *, check: bool = True) -> Graph:
        """The same edges as a list, each at the position that its id gives."""
        return _to_graph(as_adjacency("Adjacency.to_graph", self), check=check)


def as_adjacency(op: str, adjacency: Any) -> Adjacency:
    """Checks that `adjacency` is one Adjacency whose arrays fit together."""
    if not isinstance(adjacency, Adjacency):
        raise wrong_type(
            op,
            f"adjacency must be an Adjacency, not {type(adjacency).__name__}; build one, once, "
            "with graph.incoming() or graph.outgoing()",
        )
    if adjacency.indptr.ndim != 1:
        batch = adjacency.indptr.shape[:-1]
        raise invalid(op, f"adjacency is a batch of shape {batch}; use jax.vmap")
    rows = node_slots(adjacency.node_mask)[1 if adjacency.direction == "in" else 0]
    ids = adjacency.indices if adjacency.edge_ids is None else adjacency.edge_ids
    if adjacency.num_rows != rows or ids.shape != adjacency.indices.shape:
        raise invalid(op, "the adjacency's arrays do not fit together; use Adjacency.from_csr")
    return adjacency


def as_structure(op: str, graph: Any, direction: Direction | None = None) -> Graph | Adjacency:
    """Checks that `graph` is one Graph, or one Adjacency of any or of the given direction."""
    if not isinstance(graph, Adjacency):
        return as_graph(op, graph)
    if direction not in (None, graph.direction):
        remedy = "graph.incoming()" if direction == "in" else "graph.outgoing()"
        raise invalid(
            op, f"this adjacency has direction {graph.direction!r}; pass {remedy}, or the Graph"
        )
    return as_adjacency(op, graph)


def indexed(op: str, graph: Graph | Adjacency, direction: Direction, check: bool) -> Adjacency:
    """An Adjacency as it is, and a Graph indexed in `direction`."""
    if isinstance(graph, Adjacency):
        return graph
    return index_graph(graph, op=op, direction=direction, check=check)


def row_operands(adjacency: Adjacency) -> tuple[dict[str, Any], dict[str, Any]]:
    """The operands and attributes from which a kernel's `read_rows` reads an adjacency."""
    operands = dict(
        indptr=adjacency.indptr,
        indices=adjacency.indices,
        edge_ids=adjacency.edge_ids,
        status=adjacency.status,
    )
    return operands, dict(neighbor_slots=adjacency.num_neighbors, edge_slots=adjacency.max_edges)


def edge_id_type(adjacency: Adjacency) -> Any:
    return (adjacency.indptr if adjacency.edge_ids is None else adjacency.edge_ids).dtype


def oriented(adjacency: Adjacency, neighbors: Any, rows: Any) -> tuple[Any, Any]:
    """Two things that go with neighbors and with rows, as (senders', receivers')."""
    return (neighbors, rows) if adjacency.direction == "in" else (rows, neighbors)


@functools.partial(jax.jit, static_argnames=("op", "direction", "check"))
def index_graph(graph: Graph, *, op: str, direction: Direction, check: bool) -> Adjacency:
    incoming = direction == "in"
    operands, sizes = edge_operands(graph)
    rows = node_slots(graph.node_mask)[incoming]
    out = build_adjacency(op, operands, incoming=incoming, num_rows=rows, check=check, **sizes)
    arrays = out["indptr"], out["indices"], out["edge_ids"], graph.node_mask, out["status"]
    return Adjacency(*arrays, direction, True, graph.max_edges)


@functools.partial(jax.jit, static_argnames="check")
def _verify(adjacency: Adjacency, *, check: bool) -> jax.Array:
    operands, sizes = row_operands(adjacency)
    op = "Adjacency.from_csr"
    return _check_adjacency(op, operands, sorted=adjacency.sorted, check=check, **sizes)["status"]


@functools.partial(jax.jit, static_argnames="check")
def _to_graph(adjacency: Adjacency, *, check: bool) -> Graph:
    op = "Adjacency.to_graph"
    require_fit(op, "max_edges", adjacency.max_edges, adjacency.indices.dtype)
    operands, sizes = row_operands(adjacency)
    out = _adjacency_edges(op, operands, check=check, **sizes)
    ends = oriented(adjacency, out["neighbors"], out["rows"])
    return Graph(*ends, adjacency.node_mask, out["status"])


@Kernel
def build_adjacency(operands: Shapes, *, num_rows: int | None, **_: Any) -> Shapes:
    ids = operands["senders"]
    rows = {"rows": ids} if num_rows is None else {"indptr": Shape((num_rows + 1,), ids.dtype)}
    return dict(indices=ids, edge_ids=ids, **rows)


@Kernel
def _check_adjacency(operands: Shapes, **_: Any) -> Shapes:
    return {}


@Kernel
def _adjacency_edges(operands: Shapes, *, edge_slots: int, **_: Any) -> Shapes:
    ids = Shape((edge_slots,), operands["indices"].dtype)
    return dict(rows=ids, neighbors=ids)
