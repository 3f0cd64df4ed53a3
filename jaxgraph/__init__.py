"""Graph and point-cloud kernels that run inside `jax.jit` and `jax.vmap`."""

import pkgutil

# In a checkout this folder hides the installed one, which holds the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from jaxgraph._adjacency import Adjacency
from jaxgraph._coarsening import Clusters, coarsen, neighbor_matching
from jaxgraph._farthest_points import farthest_point_sample
from jaxgraph._gather import gather
from jaxgraph._graph import Graph
from jaxgraph._neighbors import Neighbors
from jaxgraph._results import Merged, Selection, Subgraph
from jaxgraph._sampling import Block, sample_blocks, sample_neighbors, sample_subgraph
from jaxgraph._simplify import to_simple

__all__ = [
    "Adjacency",
    "Block",
    "Clusters",
    "Graph",
    "Merged",
    "Neighbors",
    "Selection",
    "Subgraph",
    "coarsen",
    "farthest_point_sample",
    "gather",
    "neighbor_matching",
    "sample_blocks",
    "sample_neighbors",
    "sample_subgraph",
    "to_simple",
]
