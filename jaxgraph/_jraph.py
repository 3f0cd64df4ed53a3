"""Conversion to and from jraph, which pads with a dummy graph and ids that are in range."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._adjacency import index_graph
from jaxgraph._arguments import (
    ArrayLike,
    as_capacity,
    as_ids,
    as_values,
    invalid,
    require_fit,
    wrong_type,
)
from jaxgraph._gather import take
from jaxgraph._graph import Graph, as_graph
from jaxgraph._linear_kernels import positions
from jaxgraph._require import checked_ids, require
from jaxgraph._status import all_ok


def to_jraph(
    graph: Graph,
    *,
    nodes: Any = None,
    edges: Any = None,
    sizes: ArrayLike | None = None,
    check: bool = True,
) -> Any:
    """Returns a `jraph.GraphsTuple`, padded as by `jraph.pad_with_graphs`. It works under `jit`.

    Real nodes and edges are packed to the front, graph by graph, and otherwise keep their order.
    One more graph holds the padding, with features of 0, so there are `max_nodes + 1` nodes.

    Args:
      graph: the graph. It must not be bipartite.
      nodes, edges: arrays, or pytrees of arrays, with a row for each node slot or edge slot.
      sizes: `[B]`, the node slots of graphs that lie one after another. By default there is one.
      check: whether bad `sizes`, or an edge that leaves its graph, raises or is left out.
    """
    op = "to_jraph"
    try:
        import jraph
    except ModuleNotFoundError as error:
        raise ImportError("jaxgraph.to_jraph needs jraph; run `pip install jraph`") from error
    graph = as_graph(op, graph, bipartite=False)
    require_fit(op, "max_nodes + 1", graph.max_nodes + 1, graph.senders.dtype)
    nodes = _as_features(op, "nodes", nodes, graph.max_nodes)
    edges = _as_features(op, "edges", edges, graph.max_edges)
    sizes = as_ids(op, "sizes", [graph.max_nodes] if sizes is None else sizes)
    return jraph.GraphsTuple(globals=None, **_pack(graph, nodes, edges, sizes, check=check))


def from_jraph(
    graphs_tuple: Any,
    *,
    padded: bool | None = None,
    max_nodes: int | None = None,
    check: bool = True,
) -> Graph:
    """Returns the graphs of a `jraph.GraphsTuple` as one `Graph`, with its padding masked.

    Nodes and edges keep their positions, so the tuple's features still line up.

    Args:
      graphs_tuple: one graph, a batch, or a padded batch.
      padded: whether the last graph that has nodes is padding. jraph does not record that. By
        default it is if it follows another graph and looks as jraph's padding does: each edge is a
        loop on its first node, and it has features of 0, or else several nodes and several edges.
        Say which if a real graph may have no edges, or if a model has written to the padding.
      max_nodes: the number of nodes, padding included. Only a traced tuple without node features
        needs it.
      check: whether bad ids or counts raise, or give a false `ok`.
    """
    op = "from_jraph"
    if not all(hasattr(graphs_tuple, name) for name in ("n_node", "n_edge", "senders", "nodes")):
        raise wrong_type(op, f"expected a jraph.GraphsTuple, not {type(graphs_tuple).__name__}")
    given = {name: getattr(graphs_tuple, name) for name in ("senders", "receivers")}
    given.update(n_node=graphs_tuple.n_node, n_edge=graphs_tuple.n_edge)
    ids = {name: as_ids(op, name, [] if array is None else array) for name, array in given.items()}
    for first, second in ("senders", "receivers"), ("n_node", "n_edge"):
        if ids[first].shape != ids[second].shape:
            lengths = f"{len(ids[first])} and {len(ids[second])}"
            raise invalid(op, f"{first} and {second} have lengths {lengths}; they must be equal")
    max_nodes = as_capacity(op, "max_nodes", max_nodes)
    if max_nodes is None:
        if leaves := jax.tree.leaves(graphs_tuple.nodes):
            max_nodes = len(leaves[0])
        elif isinstance(ids["n_node"], jax.core.Tracer):
            raise invalid(op, "a traced tuple without nodes does not tell its size; pass max_nodes")
        else:
            max_nodes = max(int(np.sum(np.asarray(ids["n_node"]))), 0)
    features = (graphs_tuple.nodes, graphs_tuple.edges) if padded is None else (None, None)
    return _unpack(*features, **ids, padded=padded, max_nodes=max_nodes, check=check)


def _as_features(op: str, name: str, features: Any, rows: int) -> Any:
    def is_list_of_numbers(node: Any) -> bool:
        return isinstance(node, list) and all(map(np.isscalar, jax.tree.leaves(node)))

    features = jax.tree.map(
        functools.partial(as_values, op, name), features, is_leaf=is_list_of_numbers
    )
    for leaf in jax.tree.leaves(features):
        if leaf.shape[:1] != (rows,):
            raise invalid(op, f"{name} has shape {leaf.shape}; give a row for each of {rows} slots")
    return features


def _checked_ends(op: str, name: str, sizes: Any, slots: int, check: bool) -> tuple[Any, Any]:
    """Where each graph ends, and whether all fit. A graph that does not fit is empty."""
    fits = (sizes >= 0) & (sizes <= slots)
    # The first sum beyond the slots comes before any sum that overflows.
    ends = jnp.cumsum(jnp.where(fits, sizes, 0))
    fits &= jnp.cumsum((ends > slots) | (ends < 0)) == 0
    message = f"{name} holds {{value}}; they must be 0 or more, with a sum of at most {slots}"
    fits = require(op, fits, sizes, message, check)
    return jnp.cumsum(jnp.where(fits, sizes, 0)), fits.all()


@functools.partial(jax.jit, static_argnames="check")
def _pack(graph: Graph, nodes: Any, edges: Any, sizes: Any, *, check: bool) -> dict[str, Any]:
    op, dummy, dtype = "to_jraph", len(sizes), graph.senders.dtype
    ends, _ = _checked_ends(op, "sizes", sizes, graph.max_nodes, check)
    owners = jnp.searchsorted(ends, jnp.arange(graph.max_nodes), side="right")
    owners = jnp.where(graph.node_mask, owners, dummy)
    senders, receivers = (
        checked_ids(op, name, getattr(graph, name), graph.max_nodes, check)[0]
        for name in ("senders", "receivers")
    )
    edge_owners = take(owners, receivers, dummy)
    stays = (take(owners, senders, dummy) == edge_owners) & (edge_owners < dummy)
    is_padding = jnp.maximum(senders, receivers) == graph.max_nodes
    message = "edge {value} is not within one graph; sizes must follow the graph's node slots"
    stays &= require(op, stays | is_padding, positions(senders), message, check)
    edge_owners = jnp.where(stays, edge_owners, dummy)

    is_real = owners < dummy
    new_ids, first_dummy = jnp.cumsum(is_real, dtype=dtype) - 1, is_real.sum(dtype=dtype)
    old_nodes = jnp.flatnonzero(
        jnp.pad(is_real, (0, 1)), size=graph.max_nodes + 1, fill_value=graph.max_nodes
    )
    # An index by graph groups the edges, and leaves out those of the dummy, many times faster than
    # XLA's sort does on a CPU.
    sides = jnp.ones(1, bool), jnp.ones(dummy, bool)
    owned = Graph(0 * senders, edge_owners.astype(dtype), sides, graph.status)
    by_graph = index_graph(owned, op=op, direction="in", check=False)
    old_edges: Any = by_graph.edge_ids
    return dict(
        nodes=jax.tree.map(lambda leaf: take(leaf, old_nodes), nodes),
        edges=jax.tree.map(lambda leaf: take(leaf, old_edges), edges),
        senders=take(take(new_ids, senders), old_edges, first_dummy),
        receivers=take(take(new_ids, receivers), old_edges, first_dummy),
        n_node=jnp.zeros(dummy + 1, dtype).at[owners].add(1).at[dummy].add(1),
        n_edge=jnp.diff(by_graph.indptr, append=graph.max_edges).astype(dtype),
    )


def _all_zero(features: Any, begin: jax.Array) -> jax.Array:
    zero = jnp.bool_(True)
    for leaf in jax.tree.leaves(features):
        row_is_zero = (leaf == 0).all(tuple(range(1, leaf.ndim)))
        zero &= (row_is_zero | (jnp.arange(len(leaf)) < begin)).all()
    return zero


@functools.partial(jax.jit, static_argnames=("padded", "max_nodes", "check"))
def _unpack(
    nodes: Any,
    edges: Any,
    *,
    senders: Any,
    receivers: Any,
    n_node: Any,
    n_edge: Any,
    padded: bool | None,
    max_nodes: int,
    check: bool,
) -> Graph:
    op, slots = "from_jraph", jnp.arange(len(senders))
    node_ends, nodes_fit = _checked_ends(op, "n_node", n_node, max_nodes, check)
    edge_ends, edges_fit = _checked_ends(op, "n_edge", n_edge, len(senders), check)
    num_nodes, num_edges = node_ends.max(initial=0), edge_ends.max(initial=0)
    last = jnp.where(n_node > 0, jnp.arange(len(n_node)), 0).max(initial=0)
    nodes_before, edges_before = take(node_ends, last - 1), take(edge_ends, last - 1)
    is_padded: Any = padded
    if padded is None:
        is_loop = (senders == nodes_before) & (receivers == nodes_before)
        only_loops = (is_loop | (slots < edges_before) | (slots >= num_edges)).all()
        blank = _all_zero(nodes, nodes_before) & _all_zero(edges, edges_before)
        several = (num_nodes - nodes_before > 1) & (num_edges - edges_before > 1)
        is_padded = (last > 0) & only_loops & (blank | several)
    graph = Graph.from_edges(
        senders,
        receivers,
        jnp.where(is_padded, nodes_before, num_nodes),
        mask=slots < jnp.where(is_padded, edges_before, num_edges),
        max_nodes=max_nodes,
        check=check,
    )
    counts_fit = (nodes_fit & edges_fit).astype(graph.status.dtype)
    return dataclasses.replace(graph, status=all_ok(graph.status, counts_fit))
