"""Graph and point-cloud kernels that run inside `jax.jit` and `jax.vmap`."""

import pkgutil

# In a checkout this folder hides the installed one, which holds the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from jaxgraph._adjacency import Adjacency
from jaxgraph._aggregate import aggregate, interpolate, pool
from jaxgraph._blocks import Block, HeteroBlock
from jaxgraph._capacities import fit_capacities
from jaxgraph._clusters import Clusters
from jaxgraph._coarsening import coarsen, neighbor_matching
from jaxgraph._edits import add_edges, add_nodes, add_self_loops, merge, reverse
from jaxgraph._farthest_points import farthest_point_sample
from jaxgraph._gather import gather
from jaxgraph._graph import Graph
from jaxgraph._id_sets import unique
from jaxgraph._jraph import from_jraph, to_jraph
from jaxgraph._native import export_targets
from jaxgraph._negatives import sample_negatives
from jaxgraph._neighbor_search import ball_query, knn, knn_graph
from jaxgraph._neighborhoods import in_edges, out_edges, predecessors, successors
from jaxgraph._neighbors import Neighbors
from jaxgraph._queries import edge_ids, has_edges, has_nodes, in_degrees, out_degrees
from jaxgraph._radius_graph import RadiusGraph, edge_vectors, radius_graph
from jaxgraph._removal import remove_edges, remove_nodes, remove_self_loops, sort_edges
from jaxgraph._results import Merged, Selection, Subgraph
from jaxgraph._row_indexes import (
    TemporalAdjacency,
    WeightedAdjacency,
    index_by_time,
    index_by_weight,
)
from jaxgraph._sampling import sample_blocks, sample_neighbors, sample_subgraph
from jaxgraph._simplify import to_bidirected, to_simple
from jaxgraph._sparse import from_bcoo, from_scipy, to_bcoo, to_scipy
from jaxgraph._subgraphs import edge_subgraph, subgraph
from jaxgraph._voxel_grid import voxel_grid
from jaxgraph._walks import Walks, random_walk

__version__ = "0.1.0"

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
    "add_edges",
    "add_nodes",
    "add_self_loops",
    "aggregate",
    "ball_query",
    "coarsen",
    "edge_ids",
    "edge_subgraph",
    "edge_vectors",
    "export_targets",
    "farthest_point_sample",
    "fit_capacities",
    "from_bcoo",
    "from_jraph",
    "from_scipy",
    "gather",
    "has_edges",
    "has_nodes",
    "in_degrees",
    "in_edges",
    "index_by_time",
    "index_by_weight",
    "interpolate",
    "knn",
    "knn_graph",
    "merge",
    "neighbor_matching",
    "out_degrees",
    "out_edges",
    "pool",
    "predecessors",
    "radius_graph",
    "random_walk",
    "remove_edges",
    "remove_nodes",
    "remove_self_loops",
    "reverse",
    "sample_blocks",
    "sample_negatives",
    "sample_neighbors",
    "sample_subgraph",
    "sort_edges",
    "subgraph",
    "successors",
    "to_bcoo",
    "to_bidirected",
    "to_jraph",
    "to_scipy",
    "to_simple",
    "unique",
    "voxel_grid",
]
