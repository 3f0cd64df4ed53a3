"""Result types that several families of ops return."""

from typing import Any

import jax
import jax.numpy as jnp

from jaxgraph._graph import Graph
from jaxgraph._status import Checked, pytree


def packed_mask(ids: jax.Array, count: jax.Array) -> jax.Array:
    """True for the first `count` slots along the last axis of `ids`."""
    return jnp.arange(ids.shape[-1], dtype=count.dtype) < count[..., None]


@pytree
class Selection(Checked):
    """Ids, packed to the front of their last axis.

    Attributes:
      indices: `[..., K]`, padded with the length of the axis that they index.
      count: `[...]`, how many are real; after an overflow, how many there should have been.
    """

    indices: jax.Array
    count: jax.Array
    status: jax.Array

    @property
    def mask(self) -> jax.Array:
        """`[..., K]`, true for the real ids."""
        return packed_mask(self.indices, self.count)


@pytree
class WithGraph:
    """A result that holds a new graph, and shares its status."""

    graph: Graph

    @property
    def ok(self) -> jax.Array:
        """False if this result, or one that it was made from, was cut or had bad input."""
        return self.graph.ok

    @property
    def needed_nodes(self) -> jax.Array:
        """The `max_nodes` that would have held the graph uncut."""
        return self.graph.needed_nodes

    @property
    def needed_edges(self) -> jax.Array:
        """The `max_edges` that would have held the graph uncut."""
        return self.graph.needed_edges


@pytree
class Subgraph(WithGraph):
    """A graph made from parts of another.

    Attributes:
      node_ids: the original id of each node slot, or the original's padding. Structural ops
        on a bipartite graph give a pair.
      edge_ids: the same for each edge slot.
    """

    node_ids: Any
    edge_ids: jax.Array


@pytree
class Merged(WithGraph):
    """A graph whose edges each stand for some of another's.

    Attributes:
      counts: how many old edges each new one holds.
      edge_map: the new id of each old edge, or `graph.max_edges` if it has none.
    """

    counts: jax.Array
    edge_map: jax.Array
