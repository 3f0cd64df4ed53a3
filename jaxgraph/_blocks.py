"""What the neighbor samplers return."""

from typing import Any

import jax

from jaxgraph._graph import Graph
from jaxgraph._results import Subgraph
from jaxgraph._status import Checked, pytree, static

Relation = tuple[str, str, str]
"""(sender type, name, receiver type)."""

AnyBlock = Any
"""A `Block`, or a `HeteroBlock` from a dict of adjacencies."""


@pytree
class Block(Subgraph):
    """Sampled edges, over local ids, grouped by seed.

    `node_ids[:num_seeds]` is the seeds, slot for slot; new nodes follow in order of first
    appearance. From a bipartite adjacency, `graph` is bipartite between the slots of `node_ids`,
    which lists the neighbors alone, and those of the seeds.

    Attributes:
      seed_mask: `[num_seeds]`, true where the slot holds a seed.
      indptr: `[num_seeds + 1]`, where each seed's edges begin. None after several hops.
      owners: for each slot of `node_ids`, which of the caller's seeds it was sampled for; padding
        is the number of those seeds. None unless the sample is disjoint.
      direction: that of the adjacency: "in" if the seeds are receivers, "out" if they are senders.
    """

    seed_mask: jax.Array
    indptr: jax.Array | None
    owners: jax.Array | None = None
    direction: str = static(default="in")

    @property
    def num_seeds(self) -> int:
        return self.seed_mask.shape[-1]


@pytree
class HeteroBlock(Checked):
    """A `Block` of a heterogeneous graph: each field is a dict, by relation or by node type.

    Each type has its own local ids, and its seeds come first. A relation's graph is bipartite
    between the slots of its two types, or square if they are one type. `owners` counts the seeds
    of all types together, in alphabetical order of type.
    """

    graph: dict[Relation, Graph]
    node_ids: dict[str, jax.Array]
    node_mask: dict[str, jax.Array]
    edge_ids: dict[Relation, jax.Array]
    seed_mask: dict[str, jax.Array]
    indptr: dict[Relation, jax.Array] | None
    owners: dict[str, jax.Array] | None
    needed_nodes: dict[str, jax.Array]
    status: jax.Array

    @property
    def num_seeds(self) -> dict[str, int]:
        return {name: mask.shape[-1] for name, mask in self.seed_mask.items()}

    @property
    def needed_edges(self) -> dict[Relation, jax.Array]:
        """The `max_edges` that would have held each relation uncut."""
        return {relation: graph.needed_edges for relation, graph in self.graph.items()}
