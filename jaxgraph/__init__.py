"""Graph and point-cloud kernels that run inside `jax.jit` and `jax.vmap`."""

import pkgutil

# In a checkout this folder hides the installed one, which holds the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from jaxgraph._adjacency import Adjacency
from jaxgraph._coarsening import Clusters, coarsen, neighbor_matching
from jaxgraph._farthest_points import farthest_point_sample
from jaxgraph._gather import gather
from jaxgraph._graph import Graph
from jaxgraph._neighbor_search import ball_query, knn, knn_graph
from jaxgraph._neighbors import Neighbors
from jaxgraph._radius_graph import RadiusGraph, edge_vectors, radius_graph
from jaxgraph._results import Merged, Selection, Subgraph
from jaxgraph._sampling import Block, sample_blocks, sample_neighbors, sample_subgraph
from jaxgraph._simplify import to_simple
from jaxgraph._voxel_grid import voxel_grid

__all__ = [
    "Adjacency",
    "Block",
    "Clusters",
    "Graph",
    "Merged",
    "Neighbors",
    "RadiusGraph",
    "Selection",
    "Subgraph",
    "ball_query",
    "coarsen",
    "edge_vectors",
    "farthest_point_sample",
    "gather",
    "knn",
    "knn_graph",
    "neighbor_matching",
    "radius_graph",
    "sample_blocks",
    "sample_neighbors",
    "sample_subgraph",
    "to_simple",
    "voxel_grid",
]
