"""Conversion to and from sparse matrices, where `matrix[sender, receiver]` is an edge's weight."""

import dataclasses
import functools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._adjacency import Adjacency
from jaxgraph._arguments import (
    ArrayLike,
    as_array,
    as_values,
    invalid,
    require_per_edge,
    wrong_type,
)
from jaxgraph._graph import Graph, as_graph, node_slots
from jaxgraph._require import checked_ids


def to_scipy(graph: Graph | Adjacency, weights: ArrayLike | None = None) -> Any:
    """Returns the real edges, in order, as a `scipy.sparse.coo_array` over all the node slots.

    Parallel edges stay separate entries, which SciPy adds up. The graph must not be traced.

    Args:
      graph: the edges.
      weights: `[max_edges]`, the entries; float32 ones by default.
    """
    from scipy import sparse

    op = "to_scipy"
    graph, weights = _as_weighted_graph(op, graph, weights, check=True)
    if any(isinstance(leaf, jax.core.Tracer) for leaf in jax.tree.leaves((graph, weights))):
        raise wrong_type(op, "SciPy cannot hold traced arrays; call it outside jit, or use to_bcoo")
    if jnp.issubdtype(weights.dtype, jnp.floating) and weights.dtype.itemsize < 4:
        weights = weights.astype(np.float32)
    real = np.asarray(graph.edge_mask)
    entries, rows, columns = (
        np.asarray(a)[real] for a in (weights, graph.senders, graph.receivers)
    )
    return sparse.coo_array((entries, (rows, columns)), shape=node_slots(graph.node_mask))


def from_scipy(matrix: Any, *, bipartite: bool = False) -> tuple[Graph, jax.Array]:
    """Returns a graph with an edge for each stored entry, zero or not, and the entries.

    Args:
      matrix: a SciPy sparse array or matrix, of any format. Edges follow the order of `tocoo()`.
      bipartite: whether a square matrix gives a bipartite graph, as any other does.
    """
    from scipy import sparse

    op = "from_scipy"
    if not sparse.issparse(matrix):
        kind = type(matrix).__name__
        raise wrong_type(
            op, f"matrix must be sparse, not {kind}; use scipy.sparse.coo_array(matrix)"
        )
    num_nodes, entries = _num_nodes(op, matrix.shape, bipartite), matrix.tocoo()
    weights = jnp.asarray(as_values(op, "matrix", entries.data))
    return Graph.from_edges(entries.row, entries.col, num_nodes), weights


def to_bcoo(
    graph: Graph | Adjacency, weights: ArrayLike | None = None, *, check: bool = True
) -> Any:
    """Returns a `jax.experimental.sparse.BCOO` with an entry for each edge slot, in order.

    BCOO pads as a graph does. It works under `jit`, and is differentiable in `weights`.

    Args:
      graph: the edges.
      weights: `[max_edges]`, the entries; float32 ones by default.
      check: whether an id that is out of range raises, or counts as padding.
    """
    from jax.experimental import sparse

    op = "to_bcoo"
    weights = None if weights is None else as_values(op, "weights", weights)
    graph, weights = _as_weighted_graph(op, graph, weights, check)
    return sparse.BCOO(_entries_and_indices(graph, weights), shape=node_slots(graph.node_mask))


def from_bcoo(
    matrix: Any, *, bipartite: bool = False, check: bool = True
) -> tuple[Graph, jax.Array]:
    """Returns a graph with an edge slot for each stored entry, and the entries, 0 in padding.

    Args:
      matrix: a `BCOO` or `BCSR` of `jax.experimental.sparse`, with two sparse axes and no others.
      bipartite: whether a square matrix gives a bipartite graph, as any other does.
      check: whether a negative index raises, or gives a false `ok`.
    """
    from jax.experimental import sparse

    op = "from_bcoo"
    if not isinstance(matrix, sparse.BCOO | sparse.BCSR):
        raise wrong_type(op, f"matrix must be a BCOO or a BCSR, not {type(matrix).__name__}")
    num_nodes = _num_nodes(op, matrix.shape, bipartite)
    if isinstance(matrix, sparse.BCSR):
        matrix = matrix.to_bcoo()
    if matrix.n_sparse != 2:
        raise invalid(
            op, "matrix has a batch or dense axis; use update_layout(n_batch=0, n_dense=0)"
        )
    return _from_entries(matrix, num_nodes=num_nodes, check=check)


@jax.jit
def _entries_and_indices(graph: Graph, weights: Any) -> tuple[jax.Array, jax.Array]:
    entries = jnp.where(graph.edge_mask, weights, jnp.zeros_like(weights))
    return entries, jnp.stack([graph.senders, graph.receivers], axis=1)


@functools.partial(jax.jit, static_argnames=("num_nodes", "check"))
def _from_entries(matrix: Any, *, num_nodes: Any, check: bool) -> tuple[Graph, jax.Array]:
    senders, receivers = matrix.indices[:, 0], matrix.indices[:, 1]
    stored = (senders < matrix.shape[0]) & (receivers < matrix.shape[1])
    graph = Graph.from_edges(senders, receivers, num_nodes, mask=stored, check=check)
    return graph, jnp.where(graph.edge_mask, matrix.data, jnp.zeros_like(matrix.data))


def _as_weighted_graph(op: str, graph: Any, weights: Any, check: bool) -> tuple[Graph, Any]:
    graph = as_graph(op, graph.to_graph(check=check) if isinstance(graph, Adjacency) else graph)
    shape = graph.senders.shape
    weights = np.ones(shape, np.float32) if weights is None else as_array(weights)
    require_per_edge(op, "weights", weights, shape)
    return _with_checked_ends(op, graph, check), weights


@functools.partial(jax.jit, static_argnames=("op", "check"))
def _with_checked_ends(op: str, graph: Graph, check: bool) -> Graph:
    """Both ends of an edge become padding if either is, since BCOO would wrap a negative one."""
    rows, columns = node_slots(graph.node_mask)
    senders, _ = checked_ids(op, "senders", graph.senders, rows, check)
    receivers, _ = checked_ids(op, "receivers", graph.receivers, columns, check)
    real = (senders < rows) & (receivers < columns)
    senders, receivers = jnp.where(real, senders, rows), jnp.where(real, receivers, columns)
    return dataclasses.replace(graph, senders=senders, receivers=receivers)


def _num_nodes(op: str, shape: tuple[int, ...], bipartite: bool) -> Any:
    if len(shape) != 2:
        raise invalid(op, f"matrix has shape {shape}; it must be [senders, receivers]")
    return shape if bipartite or shape[0] != shape[1] else shape[0]
