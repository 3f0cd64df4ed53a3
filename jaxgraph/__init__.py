"""Graph and point-cloud kernels that run inside `jax.jit` and `jax.vmap`."""

import pkgutil

# In a checkout this folder hides the installed one, which holds the compiled kernels.
__path__ = pkgutil.extend_path(__path__, __name__)

from jaxgraph._adjacency import Adjacency
from jaxgraph._blocks import Block, HeteroBlock
from jaxgraph._coarsening import Clusters, coarsen, neighbor_matching
from jaxgraph._farthest_points import farthest_point_sample
from jaxgraph._gather import gather
from jaxgraph._graph import Graph
from jaxgraph._negatives import sample_negatives
from jaxgraph._results import Merged, Selection, Subgraph
from jaxgraph._row_indexes import (
    TemporalAdjacency,
    WeightedAdjacency,
    index_by_time,
    index_by_weight,
)
from jaxgraph._sampling import sample_blocks, sample_neighbors, sample_subgraph
from jaxgraph._simplify import to_simple
from jaxgraph._walks import Walks, random_walk

__all__ = [
    "Adjacency",
    "Block",
    "Clusters",
    "Graph",
    "HeteroBlock",
    "Merged",
    "Selection",
    "Subgraph",
    "TemporalAdjacency",
    "Walks",
    "WeightedAdjacency",
    "coarsen",
    "farthest_point_sample",
    "gather",
    "index_by_time",
    "index_by_weight",
    "neighbor_matching",
    "random_walk",
    "sample_blocks",
    "sample_negatives",
    "sample_neighbors",
    "sample_subgraph",
    "to_simple",
]
