"""Message passing, pooling and interpolation, one edge at a time."""

import numpy as np

from reference.graphs import edges_of, slots


def reduce_edges(values, edges, rows, reduce, weights=None):
    """`edges` lists (sender, receiver, index into the flattened weights)."""
    values = np.asarray(values)
    weights = None if weights is None else np.ravel(weights)
    inboxes = [[] for _ in range(rows)]
    for sender, receiver, e in edges:
        if receiver < rows:
            inboxes[receiver].append(values[sender] * (1 if weights is None else weights[e]))
    result = np.zeros((rows, *values.shape[1:]), values.dtype)
    for row, inbox in enumerate(inboxes):
        if inbox:
            result[row] = getattr(np, reduce)(inbox, axis=0).astype(values.dtype)
    return result


def neighbor_edges(neighbors):
    indices, count = np.asarray(neighbors.indices), np.asarray(neighbors.count)
    k = indices.shape[1]
    return [(indices[q, j], q, q * k + j) for q in range(len(indices)) for j in range(count[q])]


def aggregate(values, structure, *, reduce="sum", weights=None):
    if hasattr(structure, "distances"):
        edges, rows = neighbor_edges(structure), len(structure.indices)
    elif hasattr(structure, "num_seeds"):
        edges, rows = edges_of(structure.graph), structure.num_seeds
    else:
        edges, rows = edges_of(structure), slots(structure)[1]
    return reduce_edges(values, edges, rows, reduce, weights)


def pool(values, clusters, *, reduce="mean"):
    edges = [(v, label, v) for v, label in enumerate(np.asarray(clusters.labels).tolist())]
    return reduce_edges(values, edges, clusters.max_clusters, reduce)


def interpolate(values, neighbors, *, power=2):
    distances = np.asarray(neighbors.distances, np.float64)
    weights = np.zeros_like(distances)
    for q, count in enumerate(np.asarray(neighbors.count)):
        row = distances[q, :count]
        shares = row == 0 if power and (row == 0).any() else row ** -float(power)
        weights[q, :count] = shares / shares.sum()
    return aggregate(values, neighbors, weights=weights)
