import bisect

import numpy as np

from reference import weighted
from reference.graphs import padded, rows_of
from reference.random import Random


def enter_hub(random, row, table, previous, near, biases):
    """Draws a group of edges with one bias, and then an edge of it. Far ones stand as the row."""
    ends = table or range(1, len(row) + 1)
    units = np.diff([0, *ends]).tolist()
    groups = [
        [
            j
            for j, (other, _) in enumerate(row)
            if other == node and node not in [previous, *near[:g]]
        ]
        for g, node in enumerate(near)
    ]
    groups += [[j for j, (other, _) in enumerate(row) if other == previous], range(len(row))]
    sizes = [sum(units[j] for j in group) for group in groups]
    odds = np.multiply(sizes, [biases["near"]] * len(near) + [biases["back"], biases["far"]])
    for nth, g in enumerate(weighted.with_replacement(random, odds.tolist(), len(row) // 16)):
        first = groups[g][0]
        unit = ends[first] - units[first] + random.aside().below(nth, sizes[g])
        j = bisect.bisect_right(ends, unit)
        if g <= len(near) or row[j][0] not in [previous, *near]:
            return j
    return None


def step(random, row, weights, previous, near, biases, is_sorted):
    """The place in its row of the edge to take. `near` lists the previous node's row."""

    def bias(node):
        kind = "back" if node == previous else "near" if node in near else "far"
        return 1 if previous is None else biases[kind]

    table = weights and weighted.thresholds(weights)
    hub = is_sorted and len(row) > 256 and len(row) // 8 > len(near)
    for refusals in range(8 + (len(near) if hub else len(row) // 2)):
        nth = 2 * refusals + 1
        j = weighted.from_table(random, table, nth) if table else random.below(nth, len(row))
        if random.unit(nth + 1) < bias(row[j][0]):
            return j
    j = enter_hub(random.aside().aside(), row, table, previous, near, biases) if hub else None
    if j is not None:
        return j
    biased = [(weights[j] if weights else 1) * bias(node) for j, (node, _) in enumerate(row)]
    return weighted.with_replacement(random.aside(), biased, 1)[0]


def walk(stream, rows, start, length, p, q, weights, restart, is_sorted):
    nodes, edges, previous, least = [start], [], None, min(p, q, 1)
    biases = dict(back=least / p, near=least, far=least / q)
    for random in map(stream.fork, range(length)):
        row = rows[nodes[-1]]
        own = None if weights is None else [weights[edge] for _, edge in row]
        if not row or (own and not any(own)):
            break
        if random.unit(0) < restart:
            node, edge, previous = start, None, None
        else:
            near = [] if previous is None else [other for other, _ in rows[previous]]
            j = step(random, row, own, previous, near, biases, is_sorted)
            (node, edge), previous = row[j], nodes[-1]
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
            nodes, edges = walk(
                random.fork(i), rows, start, length, p, q, weights, restart, adjacency.sorted
            )
        fields["nodes"].append(padded(nodes, length + 1, len(rows)))
        fields["edge_ids"].append(
            padded([no_edge if e is None else e for e in edges], length, no_edge)
        )
        fields["count"].append(len(nodes))
    return dict(fields, ok=True)
