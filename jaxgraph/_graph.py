"""The edge list."""

import functools
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._arguments import (
    ArrayLike,
    as_ids,
    as_mask,
    as_size,
    invalid,
    require_fit,
    wrong_type,
)
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._status import NEEDED_EDGES, NEEDED_NODES, Checked, pytree

if TYPE_CHECKING:
    from jaxgraph._adjacency import Adjacency


class OverNodes(Checked):
    """What a `Graph` and an `Adjacency` say about their nodes."""

    node_mask: Any

    @property
    def bipartite(self) -> bool:
        return isinstance(self.node_mask, tuple)

    @property
    def max_nodes(self) -> Any:
        """The number of node slots, and the padding of node ids. A Python int."""
        return jax.tree.map(lambda mask: mask.shape[-1], self.node_mask)


@pytree
class Graph(OverNodes):
    """A directed multigraph with room for `max_nodes` nodes and `max_edges` edges.

    Build one with `Graph.from_edges`. An edge's id is its position. In a bipartite graph,
    `node_mask`, `num_nodes` and `max_nodes` are pairs: (senders' side, receivers' side).

    Attributes:
      senders, receivers: `[max_edges]` node ids; `max_nodes` in the slots that hold no edge.
      node_mask: `[max_nodes]`, true for the nodes that exist.
    """

    senders: jax.Array
    receivers: jax.Array
    node_mask: Any
    status: jax.Array

    @staticmethod
    def from_edges(
        senders: ArrayLike,
        receivers: ArrayLike,
        num_nodes: Any,
        *,
        mask: ArrayLike | None = None,
        max_nodes: Any = None,
        check: bool = True,
    ) -> "Graph":
        """Builds a graph, keeping its parallel edges and self loops.

        Args:
          senders, receivers: `[E]` node ids.
          num_nodes: the number of nodes, or a pair of them for a bipartite graph. It may be traced
            if `max_nodes` is given.
          mask: `[E]`, false where there is no edge, whatever the ids are.
          max_nodes: the node capacity; `num_nodes` by default.
          check: whether an unmasked id outside `[0, num_nodes)` raises, or is dropped with a
            false `ok`.
        """
        op = "Graph.from_edges"
        senders, receivers = as_ids(op, "senders", senders), as_ids(op, "receivers", receivers)
        if senders.shape != receivers.shape:
            raise invalid(
                op, f"there are {len(senders)} senders and {len(receivers)} receivers; pair them up"
            )
        mask = as_mask(op, "mask", mask, senders.shape)
        counts = _sides(op, "num_nodes", num_nodes)
        if max_nodes is None:
            name = "num_nodes, without max_nodes,"
            slots, counts = tuple(as_size(op, name, count) for count in counts), ()
        else:
            slots = tuple(as_size(op, "max_nodes", n) for n in _sides(op, "max_nodes", max_nodes))
            if len(slots) != len(counts):
                raise invalid(op, "give num_nodes and max_nodes both as pairs, or neither")
            counts = tuple(as_ids(op, "num_nodes", count, ndim=0) for count in counts)
        return _from_edges(senders, receivers, mask, counts, slots=slots, check=check)

    @property
    def max_edges(self) -> int:
        """The number of edge slots, and the padding of edge ids. A Python int."""
        return self.senders.shape[-1]

    @property
    def edge_mask(self) -> jax.Array:
        """`[max_edges]`, true for the edges that exist."""
        return self.senders < node_slots(self.node_mask)[0]

    @property
    def num_nodes(self) -> Any:
        """How many nodes exist, as an array."""
        return jax.tree.map(lambda mask: mask.sum(-1, dtype=self.senders.dtype), self.node_mask)

    @property
    def num_edges(self) -> jax.Array:
        """How many edges exist, as an array."""
        return self.edge_mask.sum(-1, dtype=self.senders.dtype)

    @property
    def needed_nodes(self) -> jax.Array:
        """The `max_nodes` that would have held this graph uncut; one number for both sides."""
        recorded = self.status[..., NEEDED_NODES]
        if not self.bipartite:
            return jnp.maximum(recorded, extent(self.node_mask))
        return jnp.where(recorded > 0, recorded, jnp.maximum(*map(extent, self.node_mask)))

    @property
    def needed_edges(self) -> jax.Array:
        """The `max_edges` that would have held this graph uncut."""
        return jnp.maximum(self.status[..., NEEDED_EDGES], extent(self.edge_mask))

    def incoming(self, *, check: bool = True) -> "Adjacency":
        """Indexes the edges by receiver, each row sorted by (sender, edge id). Costs O(edges)."""
        from jaxgraph._adjacency import index_graph

        op = "Graph.incoming"
        return index_graph(as_graph(op, self), op=op, direction="in", check=check)

    def outgoing(self, *, check: bool = True) -> "Adjacency":
        """Indexes the edges by sender, each row sorted by (receiver, edge id). Costs O(edges)."""
        from jaxgraph._adjacency import index_graph

        op = "Graph.outgoing"
        return index_graph(as_graph(op, self), op=op, direction="out", check=check)


def node_slots(node_mask: Any) -> tuple[int, int]:
    """The sizes of the senders' and the receivers' id spaces."""
    masks = jax.tree.leaves(node_mask)
    return masks[0].shape[-1], masks[-1].shape[-1]


def per_side(op: str, name: str, graph: Any, value: Any) -> tuple[Any, ...]:
    """An argument that a bipartite graph takes as a pair, as a tuple with one for each side."""
    if not graph.bipartite:
        return (value,)
    if not isinstance(value, tuple) or len(value) != 2:
        raise invalid(op, f"graph is bipartite, so give {name} as a tuple (senders', receivers')")
    return value


def join_sides(values: Any) -> Any:
    """The inverse of `per_side`."""
    first, *second = values
    return (first, *second) if second else first


@jax.jit
def extent(mask: jax.Array) -> jax.Array:
    """The number of slots up to the last true one."""
    ends = jnp.arange(1, mask.shape[-1] + 1, dtype=jnp.int32 if mask.shape[-1] < 2**31 else int)
    return jnp.where(mask, ends, 0).max(-1, initial=0)


def as_graph(op: str, graph: Any, *, bipartite: bool = True) -> Graph:
    """Checks that `graph` is one Graph, and that it is bipartite only if `op` allows that."""
    if not isinstance(graph, Graph):
        raise wrong_type(
            op,
            f"graph must be a Graph, not {type(graph).__name__}; use Graph.from_edges, an "
            "Adjacency's to_graph(), or a result's .graph",
        )
    if graph.senders.ndim != 1:
        raise invalid(op, f"graph is a batch of shape {graph.senders.shape[:-1]}; use jax.vmap")
    if graph.senders.shape != graph.receivers.shape:
        raise invalid(op, "the graph's senders and receivers differ in length; use from_edges")
    if graph.bipartite and not bipartite:
        raise invalid(op, "graph is bipartite; this op needs senders and receivers of one kind")
    return graph


def edge_operands(graph: Graph) -> tuple[dict[str, Any], dict[str, Any]]:
    """The operands and attributes from which a kernel's `read_edges` reads a graph."""
    senders, receivers = node_slots(graph.node_mask)
    operands = dict(senders=graph.senders, receivers=graph.receivers, status=graph.status)
    return operands, dict(sender_slots=senders, receiver_slots=receivers)


def _sides(op: str, name: str, value: Any) -> tuple[Any, ...]:
    if not isinstance(value, tuple | list):
        return (value,)
    if len(value) != 2:
        raise invalid(op, f"{name} has {len(value)} entries; give one number, or a pair")
    return tuple(value)


@functools.partial(jax.jit, static_argnames=("slots", "check"))
def _from_edges(
    senders: Any, receivers: Any, mask: Any, counts: Any, *, slots: tuple[int, ...], check: bool
) -> Graph:
    op, dtype = "Graph.from_edges", np.promote_types(senders.dtype, receivers.dtype)
    require_fit(op, "the number of nodes", max(slots), dtype)
    require_fit(op, "the number of edges", len(senders), dtype)
    operands = dict(senders=senders.astype(dtype), receivers=receivers, mask=mask)
    if counts:
        operands.update(num_senders=counts[0], num_receivers=counts[-1])
    out = _edge_list(
        op, operands, sender_slots=slots[0], receiver_slots=slots[-1], slots=slots, check=check
    )
    return Graph(out["senders"], out["receivers"], join_sides(out["node_mask"]), out["status"])


@Kernel
def _edge_list(operands: Shapes, *, slots: tuple[int, ...], **_: Any) -> Shapes:
    ids = operands["senders"]
    return dict(senders=ids, receivers=ids, node_mask=[Shape((n,), bool) for n in slots])
