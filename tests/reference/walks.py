import bisect

import numpy as np

from reference import weighted
from reference.graphs import padded, rows_of
from reference.random import Random


def step(random, row, weights, bias):
    """The place in its row of the edge to take. `bias(node)` is at most 1."""
    for refusals in range(8 + len(row) // 2):
        if weights is None:
            j = random.below(2 * refusals + 1, len(row))
        else:
            drawn = random.below(2 * refusals + 1, 2**32 - 1)
            j = bisect.bisect_right(weighted.thresholds(weights), drawn)
        if random.unit(2 * refusals + 2) < bias(row[j][0]):
            return j
    biased = [(weights[j] if weights else 1) * bias(node) for j, (node, _) in enumerate(row)]
    return weighted.with_replacement(random.aside(), biased, 1)[0]


def walk(stream, rows, start, length, p, q, weights, restart):
    nodes, edges, previous, least = [start], [], None, min(p, q, 1)

    def bias(node):
        if previous is None:
            return 1
        near = any(node == other for other, _ in rows[previous])
        return least / (p if node == previous else 1 if near else q)

    for random in map(stream.fork, range(length)):
        row = rows[nodes[-1]]
        own = None if weights is None else [weights[edge] for _, edge in row]
        if not row or (own and not any(own)):
            break
        if random.unit(0) < restart:
            node, edge, previous = start, None, None
        else:
            (node, edge), previous = row[step(random, row, own, bias)], nodes[-1]
        nodes.append(node)
        edges.append(edge)
    return nodes, edges


def random_walk(key, adjacency, starts, length, p=1.0, q=1.0, weights=None, restart=0.0):
    rows, random, no_edge = rows_of(adjacency), Random.from_key(key), adjacency.max_edges
    weights = None if weights is None else np.asarray(weights).tolist()
    fields = {"nodes": [], "edge_ids": [], "count": []}
    for i, start in enumerate(np.asarray(starts).tolist()):
        nodes, edges = [], []
        if start < len(rows):
            nodes, edges = walk(random.fork(i), rows, start, length, p, q, weights, restart)
        fields["nodes"].append(padded(nodes, length + 1, len(rows)))
        fields["edge_ids"].append(
            padded([no_edge if e is None else e for e in edges], length, no_edge)
        )
        fields["count"].append(len(nodes))
    return dict(fields, ok=True)
