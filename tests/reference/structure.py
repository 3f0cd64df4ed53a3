"""Queries, edits and subgraphs. Where a graph may be bipartite, node arguments are pairs."""

import numpy as np

from reference.graphs import edge_fields, edges_of, merge_edges, padded, rows_of, slots


def masks(graph):
    """The senders' and the receivers' node masks."""
    return [np.asarray(m) for m in (graph.node_mask if graph.bipartite else [graph.node_mask] * 2)]


def both(graph, value):
    return value if graph.bipartite else (value, value)


def sides(graph, path, values):
    return {path: tuple(values) if graph.bipartite else values[0]}


def edges_in(graph):
    """As `edges_of`, but an Adjacency gives its edges row by row."""
    if not hasattr(graph, "indptr"):
        return edges_of(graph)
    entries = [(n, row, e) for row, own in enumerate(rows_of(graph)) for n, e in own]
    return entries if graph.direction == "in" else [(r, n, e) for n, r, e in entries]


def subgraph_fields(graph, edges, size, node_ids=None):
    """`edges` are over old ids, and `node_ids` each side's padded nodes, if they change."""
    if node_ids is None:
        node_ids = [np.where(m, np.arange(len(m)), len(m)) for m in masks(graph)]
    new = [{v: i for i, v in enumerate(ids.tolist())} for ids in node_ids]
    edges = [(new[0][s], new[1][r], e) for s, r, e in edges if s in new[0] and r in new[1]]
    return {
        **edge_fields(edges[:size], size, *map(len, node_ids)),
        **sides(graph, "node_ids", node_ids),
        **sides(
            graph,
            "graph.node_mask",
            [ids < n for ids, n in zip(node_ids, slots(graph), strict=True)],
        ),
        "edge_ids": padded([e for _, _, e in edges[:size]], size, graph.max_edges),
        "needed_edges": len(edges),
        "ok": len(edges) <= size,
    }


def has_nodes(graph, ids):
    return np.isin(ids, np.flatnonzero(graph.node_mask))


def edge_ids(graph, senders, receivers):
    lowest = {(s, r): e for s, r, e in sorted(edges_in(graph), reverse=True)}
    find = np.vectorize(lambda s, r: lowest.get((s, r), graph.max_edges), otypes=[int])
    return find(np.asarray(senders), np.asarray(receivers))


def degrees(graph, end, ids=None):
    counts = np.bincount([edge[end] for edge in edges_in(graph)], minlength=slots(graph)[end] + 1)
    return counts[:-1] if ids is None else counts[np.asarray(ids)]


def incident_edges(graph, end, ids, max_edges):
    own = {}
    for edge in sorted(edges_in(graph)):
        own.setdefault(edge[end], []).append(edge)
    edges = [edge for v in np.asarray(ids).tolist() for edge in own.get(v, [])]
    return subgraph_fields(graph, edges, max_edges)


def reachable(graph, end, ids, radius):
    frontier, reached, edges = set(np.asarray(ids).tolist()), set(), edges_in(graph)
    for _ in range(radius):
        frontier = {edge[1 - end] for edge in edges if edge[end] in frontier}
        reached |= frontier
    size = slots(graph)[1 - end]
    return {"indices": padded(sorted(reached), size, size), "count": len(reached)}


def unique(ids, num_ids):
    flat = np.ravel(ids).tolist()
    place = {v: i for i, v in enumerate(dict.fromkeys(v for v in flat if v < num_ids))}
    inverse = np.reshape([place.get(v, len(flat)) for v in flat], np.shape(ids))
    return [{"indices": padded(place, len(flat), num_ids), "count": len(place)}, inverse]


def remove_edges(graph, ids):
    gone = set(np.asarray(ids).tolist())
    if not hasattr(graph, "indptr"):
        kept = [edge for edge in edges_of(graph) if edge[2] not in gone]
        return subgraph_fields(graph, kept, graph.max_edges)
    rows = [[entry for entry in row if entry[1] not in gone] for row in rows_of(graph)]
    size = len(graph.indices)
    return {
        "indptr": np.cumsum([0, *map(len, rows)]),
        "indices": padded([n for row in rows for n, _ in row], size, graph.num_neighbors),
        "edge_ids": padded([e for row in rows for _, e in row], size, graph.max_edges),
    }


def remove_self_loops(graph):
    return remove_edges(graph, [e for s, r, e in edges_of(graph) if s == r])


def sort_edges(graph):
    return subgraph_fields(graph, sorted(edges_of(graph)), graph.max_edges)


def remove_nodes(graph, ids):
    node_ids = [
        padded(np.setdiff1d(np.flatnonzero(mask), gone), len(mask), len(mask))
        for mask, gone in zip(masks(graph), both(graph, ids), strict=True)
    ]
    return subgraph_fields(graph, edges_of(graph), graph.max_edges, node_ids)


def subgraph(graph, ids, max_edges=None):
    node_ids = []
    for mask, given in zip(masks(graph), both(graph, ids), strict=True):
        first = np.zeros(len(given), bool)
        first[np.unique(given, return_index=True)[1]] = True
        node_ids.append(
            np.where(first & np.append(mask, False)[np.asarray(given)], given, len(mask))
        )
    edges = edges_in(graph)
    if hasattr(graph, "indptr"):
        end = int(graph.direction == "in")
        slot = {v: i for i, v in enumerate(node_ids[end].tolist())}
        edges.sort(key=lambda edge: slot.get(edge[end], -1))
    return subgraph_fields(
        graph, edges, graph.max_edges if max_edges is None else max_edges, node_ids
    )


def edge_subgraph(graph, ids):
    by_id = {edge[2]: edge for edge in edges_of(graph)}
    edges = [by_id[e] for e in dict.fromkeys(np.asarray(ids).tolist()) if e in by_id]
    ends = [{edge[end] for edge in edges} for end in (0, 1)]
    ends, most = (ends, len(ids)) if graph.bipartite else ([ends[0] | ends[1]] * 2, 2 * len(ids))
    node_ids = [
        padded(sorted(own), min(most, n), n) for own, n in zip(ends, slots(graph), strict=True)
    ]
    return subgraph_fields(graph, edges, len(ids), node_ids)


def extent(mask):
    return np.flatnonzero(mask).max(initial=-1) + 1


def add_nodes(graph, count, max_nodes):
    old, real = np.asarray(graph.node_mask), np.asarray(graph.edge_mask)
    mask = padded([*old[: extent(old)], *[True] * int(count)], max_nodes, False)
    return {
        "node_mask": mask,
        "senders": np.where(real, graph.senders, max_nodes),
        "receivers": np.where(real, graph.receivers, max_nodes),
    }


def add_edges(graph, senders, receivers):
    used, limits = extent(graph.edge_mask), slots(graph)
    new = list(np.broadcast(np.asarray(senders), np.asarray(receivers)))
    old = zip(np.asarray(graph.senders)[:used], np.asarray(graph.receivers)[:used], strict=True)
    edges = [*old, *((s, r) for s, r in new if s < limits[0] and r < limits[1])]
    fields = edge_fields(edges, graph.max_edges + len(new), *limits, prefix="")
    return {name: fields[name] for name in ("senders", "receivers")}


def add_self_loops(graph):
    nodes = np.where(graph.node_mask, np.arange(graph.max_nodes), graph.max_nodes)
    return add_edges(graph, nodes, nodes)


def to_bidirected(graph):
    edges, size = edges_of(graph), 2 * graph.max_edges
    reverses = [(r, s, e + graph.max_edges) for s, r, e in edges]
    return merge_edges(edges + reverses, size, size, *slots(graph))


def merge(graphs):
    edges, present = [], [[], []]
    for graph in graphs:
        edges += [(s + len(present[0]), r + len(present[1])) for s, r, _ in edges_of(graph)]
        for side, mask in zip(present, masks(graph), strict=True):
            side += mask[: extent(mask)].tolist()
    sizes = np.sum([slots(graph) for graph in graphs], axis=0)
    node_masks = [padded(side, n, False) for side, n in zip(present, sizes, strict=True)]
    return {
        **edge_fields(edges, sum(graph.max_edges for graph in graphs), *sizes, prefix=""),
        **sides(graphs[0], "node_mask", node_masks),
    }
