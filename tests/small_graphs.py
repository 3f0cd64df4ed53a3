"""Graphs whose samples can be worked out by hand."""

import jax
import numpy as np

import jaxgraph as jg

KEY = jax.random.key(0)


def incoming(*args):
    return jg.Graph.from_edges(*args).incoming()


def star(degree):
    """Edge e leads from node e + 1 to node 0."""
    return incoming(np.arange(1, degree + 1), np.zeros(degree, int), degree + 1)


def both_ways(first, second, num_nodes):
    """Edge e leads from `first[e]` to `second[e]`, and edge `e + len(first)` back."""
    return jg.Graph.from_edges(np.r_[first, second], np.r_[second, first], num_nodes).outgoing()


def draws_for_node_0(adjacency, fanout, count, repeats=2, **options):
    """The edges of many draws, over keys and over repeats of the seed. Each must be full."""

    def sample(key):
        return jg.sample_neighbors(key, adjacency, [0] * repeats, fanout, **options).edge_ids

    return np.reshape(jax.vmap(sample)(jax.random.split(KEY, count // repeats)), (count, fanout))
