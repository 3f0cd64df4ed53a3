"""Edge lists, indexes and merging."""

import numpy as np


def padded(values, size, padding):
    return np.array([*values, *[padding] * (size - len(values))], int)


def slots(graph):
    """The sizes of the senders' and the receivers' id spaces."""
    return graph.max_nodes if isinstance(graph.max_nodes, tuple) else (graph.max_nodes,) * 2


def edges_of(graph):
    """(sender, receiver, edge id) for each real edge."""
    ends = zip(
        np.asarray(graph.senders).tolist(), np.asarray(graph.receivers).tolist(), strict=True
    )
    senders, receivers = slots(graph)
    return [(s, r, e) for e, (s, r) in enumerate(ends) if s < senders and r < receivers]


def rows_of(adjacency):
    """For each row, a list of (neighbor, edge id)."""
    indptr, indices = np.asarray(adjacency.indptr), np.asarray(adjacency.indices).tolist()
    ids = adjacency.edge_ids
    ids = range(len(indices)) if ids is None else np.asarray(ids).tolist()
    entries = list(zip(indices, ids, strict=True))
    return [entries[indptr[row] : indptr[row + 1]] for row in range(len(indptr) - 1)]


def edge_fields(edges, size, sender_slots, receiver_slots, prefix="graph."):
    """The fields of a graph that holds these (sender, receiver, ...) tuples at its front."""
    return {
        prefix + "senders": padded([edge[0] for edge in edges], size, sender_slots),
        prefix + "receivers": padded([edge[1] for edge in edges], size, receiver_slots),
        prefix + "num_edges": len(edges),
        prefix + "edge_mask": np.arange(size) < len(edges),
    }


def index(graph, direction):
    rows, neighbors = slots(graph)[:: -1 if direction == "in" else 1]
    entries = sorted((r, s, e) if direction == "in" else (s, r, e) for s, r, e in edges_of(graph))
    return {
        "indptr": np.searchsorted([row for row, _, _ in entries], np.arange(rows + 1)),
        "indices": padded([neighbor for _, neighbor, _ in entries], graph.max_edges, neighbors),
        "edge_ids": padded([e for _, _, e in entries], graph.max_edges, graph.max_edges),
    }


def merge_edges(edges, old_edges, size, sender_slots, receiver_slots):
    distinct = sorted({(s, r) for s, r, _ in edges})
    new_id = {pair: new for new, pair in enumerate(distinct[:size])}
    edge_map = np.full(old_edges, size)
    for s, r, e in edges:
        edge_map[e] = new_id.get((s, r), size)
    return {
        **edge_fields(distinct[:size], size, sender_slots, receiver_slots),
        "edge_map": edge_map,
        "counts": np.bincount(edge_map, minlength=size + 1)[:size],
        "needed_edges": len(distinct),
        "ok": len(distinct) <= size,
    }


def to_simple(graph):
    return merge_edges(edges_of(graph), graph.max_edges, graph.max_edges, *slots(graph))


def gather(values, ids, fill):
    values = np.asarray(values)
    return np.concatenate([values, np.full((1, *values.shape[1:]), fill, values.dtype)])[ids]
