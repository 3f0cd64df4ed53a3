from typing import Any

import jax
import numpy as np
from inputs import Calls
from ours_tools import build, fixed

import jaxgraph as jg


def match(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, weights: np.ndarray) -> Calls:
    def op(graph: jg.Graph, weights: Any, key: Any) -> jg.Clusters:
        return jg.neighbor_matching(graph, weights, key=key)

    def verify(clusters: jg.Clusters) -> None:
        """Every pair is an edge, and no edge has two free ends."""
        sizes, proper = np.bincount(clusters.labels), senders != receivers
        a, b = clusters.labels[senders[proper]], clusters.labels[receivers[proper]]
        assert sizes.max() <= 2 and len(sizes) == clusters.count
        np.testing.assert_array_equal(np.unique(a[a == b]), np.flatnonzero(sizes == 2))
        assert np.all(sizes[a] + sizes[b] > 2)

    return fixed(op, verify, build(senders, receivers, num_nodes), weights, jax.random.key(0))


def simple(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, **_: Any) -> Calls:
    def verify(merged: jg.Merged) -> None:
        pairs = senders.astype(np.int64) * num_nodes + receivers
        distinct, edge_map, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        real = merged.graph.edge_mask
        np.testing.assert_array_equal(merged.graph.senders[real], distinct // num_nodes)
        np.testing.assert_array_equal(merged.graph.receivers[real], distinct % num_nodes)
        np.testing.assert_array_equal(merged.counts[real], counts)
        np.testing.assert_array_equal(merged.edge_map, edge_map)

    return fixed(jg.to_simple, verify, build(senders, receivers, num_nodes))


def index(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> Calls:
    def verify(adjacency: jg.Adjacency) -> None:
        order = np.argsort(receivers.astype(np.int64) * num_nodes + senders, kind="stable")
        np.testing.assert_array_equal(adjacency.edge_ids, order)
        np.testing.assert_array_equal(adjacency.indices, senders[order])
        degrees = np.bincount(receivers, minlength=num_nodes)
        np.testing.assert_array_equal(adjacency.indptr, np.r_[0, degrees.cumsum()])

    return fixed(jg.Graph.incoming, verify, build(senders, receivers, num_nodes))
