"""What a round trip through jraph leaves of a graph and its features."""

import numpy as np

from reference.graphs import edges_of


def packed(graph, nodes, edges):
    kept_nodes, kept_edges = np.flatnonzero(graph.node_mask), edges_of(graph)
    new_ids, slots = {old: new for new, old in enumerate(kept_nodes)}, graph.max_nodes + 1
    ends = np.full((2, graph.max_edges), slots)
    nodes, edges = np.asarray(nodes), np.asarray(edges)
    new_nodes, new_edges = np.zeros((slots, *nodes.shape[1:])), np.zeros_like(edges)
    new_nodes[: len(kept_nodes)] = nodes[kept_nodes]
    for place, (sender, receiver, e) in enumerate(kept_edges):
        ends[:, place], new_edges[place] = (new_ids[sender], new_ids[receiver]), edges[e]
    fields = dict(senders=ends[0], receivers=ends[1], num_nodes=len(kept_nodes))
    return [fields, new_nodes, new_edges]
