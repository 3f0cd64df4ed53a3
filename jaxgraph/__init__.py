"""Graph and point-cloud kernels that run inside `jax.jit` and `jax.vmap`."""

import pkgutil

# In a checkout this folder hides the installed one, which holds the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from jaxgraph._adjacency import Adjacency
from jaxgraph._aggregate import aggregate, interpolate, pool
from jaxgraph._blocks import Block, HeteroBlock
from jaxgraph._capacities import fit_capacities
from jaxgraph._coarsening import Clusters, coarsen, neighbor_matching
from jaxgraph._farthest_points import farthest_point_sample
from jaxgraph._gather import gather
from jaxgraph._graph import Graph
from jaxgraph._jraph import from_jraph, to_jraph
from jaxgraph._native import export_targets
from jaxgraph._negatives import sample_negatives
from jaxgraph._neighbor_search import ball_query, knn, knn_graph
from jaxgraph._neighbors import Neighbors
from jaxgraph._radius_graph import RadiusGraph, edge_vectors, radius_graph
from jaxgraph._results import Merged, Selection, Subgraph
from jaxgraph._row_indexes import (
    TemporalAdjacency,
    WeightedAdjacency,
    index_by_time,
    index_by_weight,
)
from jaxgraph._sampling import sample_blocks, sample_neighbors, sample_subgraph
from jaxgraph._simplify import to_simple
from jaxgraph._sparse import from_bcoo, from_scipy, to_bcoo, to_scipy
from jaxgraph._voxel_grid import voxel_grid
from jaxgraph._walks import Walks, random_walk

__all__ = [
    "Adjacency",
    "Block",
    "Clusters",
    "Graph",
    "HeteroBlock",
    "Merged",
    "Neighbors",
    "RadiusGraph",
    "Selection",
    "Subgraph",
    "TemporalAdjacency",
    "Walks",
    "WeightedAdjacency",
    "aggregate",
    "ball_query",
    "coarsen",
    "edge_vectors",
    "export_targets",
    "farthest_point_sample",
    "fit_capacities",
    "from_bcoo",
    "from_jraph",
    "from_scipy",
    "gather",
    "index_by_time",
    "index_by_weight",
    "interpolate",
    "knn",
    "knn_graph",
    "neighbor_matching",
    "pool",
    "radius_graph",
    "random_walk",
    "sample_blocks",
    "sample_negatives",
    "sample_neighbors",
    "sample_subgraph",
    "to_bcoo",
    "to_jraph",
    "to_scipy",
    "to_simple",
    "voxel_grid",
]
