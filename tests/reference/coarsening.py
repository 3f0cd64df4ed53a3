import numpy as np

from reference.graphs import edges_of, merge_edges, padded
from reference.random import HALF, Random, mix32


def neighbor_matching(graph, weights=None, key=None, relabel=True, max_clusters=None):
    n = graph.max_nodes
    weights = np.zeros(graph.max_edges) if weights is None else np.asarray(weights)
    ties = Random(0x9E3779B97F4A7C15) if key is None else Random.from_key(key).fork(1)

    def preference(edge):
        a, b, e = edge
        return -weights[e], mix32((ties.permute(a) + ties.permute(b)) % HALF)

    edges = sorted((edge for edge in edges_of(graph) if edge[0] != edge[1]), key=preference)
    partner = {}
    if key is not None:
        neighbors = [[] for _ in range(n)]
        for a, b, _ in edges:
            neighbors[a].append(b)
            neighbors[b].append(a)
        turns = sorted(range(n), key=Random.from_key(key).fork(0).permute)
        edges = [(a, b, None) for a in turns for b in neighbors[a]]
    for a, b, _ in edges:
        if a not in partner and b not in partner:
            partner[a], partner[b] = b, a

    size = n if max_clusters is None else max_clusters
    present = np.flatnonzero(graph.node_mask).tolist()
    leaders = [v for v in present if partner.get(v, v) >= v]
    labels, members = np.full(n, size), padded([], size, n)
    for number, leader in enumerate(leaders[:size]):
        label = number if relabel else leader
        labels[[leader, partner.get(leader, leader)]], members[label] = label, leader
    return {"labels": labels, "members": members, "count": len(leaders), "ok": len(leaders) <= size}


def coarsen(graph, clusters, loop=False, max_edges=None):
    labels, n = np.asarray(clusters.labels).tolist(), clusters.max_clusters
    edges = [(labels[s], labels[r], e) for s, r, e in edges_of(graph)]
    edges = [(s, r, e) for s, r, e in edges if max(s, r) < n and (loop or s != r)]
    size = min(graph.max_edges, n * n) if max_edges is None else max_edges
    fields = merge_edges(edges, graph.max_edges, size, n, n)
    return {**fields, "graph.node_mask": np.isin(np.arange(n), labels)}
