import numpy as np

from reference.graphs import edge_fields, padded, rows_of
from reference.random import Random


def draw(random, row, fanout, replace):
    if fanout < 0 or not row or (not replace and fanout >= len(row)):
        return row
    if replace:
        return [row[random.below(j, len(row))] for j in range(fanout)]
    return [row[j] for j in random.subset(len(row), fanout)]


def expand(key, adjacency, seeds, fanouts, first_hop=0, replace=False, sort=False):
    """Returns the node of each slot, and (neighbor's slot, seed's slot, edge id) for each edge."""
    rows, edges = rows_of(adjacency), []
    nodes = [] if adjacency.bipartite else list(seeds)
    slot_of = {node: slot for slot, node in reversed(list(enumerate(nodes)))}
    frontier = list(enumerate(seeds))
    for hop, fanout in enumerate(fanouts, first_hop):
        known, random = len(nodes), Random.from_key(key).fork(hop)
        for slot, node in frontier:
            row, drawn = rows[node] if node < len(rows) else [], []
            for neighbor, edge in draw(random.fork(slot), row, fanout, replace):
                if neighbor not in slot_of:
                    slot_of[neighbor] = len(nodes)
                    nodes.append(neighbor)
                drawn.append((slot_of[neighbor], slot, edge))
            edges += sorted(drawn) if sort else drawn
        frontier = list(enumerate(nodes))[known:]
    return nodes, edges


def block_fields(adjacency, seeds, num_seeds, nodes, edges, max_nodes, max_edges, one_hop):
    sides = max_nodes, num_seeds if adjacency.bipartite else max_nodes
    flip = 1 if adjacency.direction == "in" else -1
    node_ids = padded(nodes, max_nodes, adjacency.num_neighbors)
    fields = {
        **edge_fields([edge[:2][::flip] for edge in edges], max_edges, *sides[::flip]),
        "node_ids": node_ids,
        "edge_ids": padded([edge[2] for edge in edges], max_edges, adjacency.max_edges),
        "seed_mask": padded(seeds, num_seeds, adjacency.num_rows) < adjacency.num_rows,
        "needed_edges": len(edges),
        "ok": True,
    }
    if not adjacency.bipartite:
        fields["graph.node_mask"] = node_ids < adjacency.num_neighbors
        fields["needed_nodes"] = len(nodes)
    if one_hop:
        fields["indptr"] = np.searchsorted([edge[1] for edge in edges], np.arange(num_seeds + 1))
    return fields


def sample_subgraph(key, adjacency, seeds, fanouts, max_nodes=None, max_edges=None, **options):
    seeds, n = np.asarray(seeds).tolist(), adjacency.num_neighbors
    if max_edges is None:
        frontiers = [len(seeds)]
        for fanout in fanouts:
            frontiers.append(min(frontiers[-1] * fanout, n))
        max_edges = int(np.dot(frontiers[:-1], fanouts))
    if max_nodes is None:
        max_nodes = min(max_edges, n) + (0 if adjacency.bipartite else len(seeds))
    nodes, edges = expand(key, adjacency, seeds, fanouts, **options)
    sizes = max_nodes, max_edges, len(fanouts) == 1
    return block_fields(adjacency, seeds, len(seeds), nodes, edges, *sizes)


def sample_blocks(key, adjacency, seeds, fanouts, **options):
    seeds, blocks = np.asarray(seeds).tolist(), []
    slots, most = len(seeds), len(seeds) + adjacency.num_neighbors
    for hop, fanout in enumerate(fanouts):
        nodes, edges = expand(key, adjacency, seeds, [fanout], hop, **options)
        sizes = min(slots * (1 + fanout), most), slots * fanout
        blocks.insert(0, block_fields(adjacency, seeds, slots, nodes, edges, *sizes, True))
        seeds, slots = nodes, sizes[0]
    return blocks
