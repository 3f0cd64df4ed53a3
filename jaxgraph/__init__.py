"""Graph and point-cloud kernels that run inside `jax.jit` and `jax.vmap`."""

import pkgutil

# In a checkout this folder hides the installed one, which holds the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from jaxgraph._adjacency import Adjacency
from jaxgraph._coarsening import Clusters, coarsen, neighbor_matching
from jaxgraph._edits import add_edges, add_nodes, add_self_loops, merge, reverse
from jaxgraph._farthest_points import farthest_point_sample
from jaxgraph._gather import gather
from jaxgraph._graph import Graph
from jaxgraph._id_sets import unique
from jaxgraph._neighborhoods import in_edges, out_edges, predecessors, successors
from jaxgraph._queries import edge_ids, has_edges, has_nodes, in_degrees, out_degrees
from jaxgraph._removal import remove_edges, remove_nodes, remove_self_loops, sort_edges
from jaxgraph._results import Merged, Selection, Subgraph
from jaxgraph._sampling import Block, sample_blocks, sample_neighbors, sample_subgraph
from jaxgraph._simplify import to_bidirected, to_simple
from jaxgraph._subgraphs import edge_subgraph, subgraph

__all__ = [
    "Adjacency",
    "Block",
    "Clusters",
    "Graph",
    "Merged",
    "Selection",
    "Subgraph",
    "add_edges",
    "add_nodes",
    "add_self_loops",
    "coarsen",
    "edge_ids",
    "edge_subgraph",
    "farthest_point_sample",
    "gather",
    "has_edges",
    "has_nodes",
    "in_degrees",
    "in_edges",
    "merge",
    "neighbor_matching",
    "out_degrees",
    "out_edges",
    "predecessors",
    "remove_edges",
    "remove_nodes",
    "remove_self_loops",
    "reverse",
    "sample_blocks",
    "sample_neighbors",
    "sample_subgraph",
    "sort_edges",
    "subgraph",
    "successors",
    "to_bidirected",
    "to_simple",
    "unique",
]
