import numpy as np

from reference import weighted
from reference.graphs import edge_fields, padded, rows_of
from reference.random import Random, mix32


def draw_uniformly(random, row, fanout, replace):
    if fanout < 0 or not row or (not replace and fanout >= len(row)):
        return row
    if replace:
        return [row[random.below(j, len(row))] for j in range(fanout)]
    return [row[j] for j in random.subset(len(row), fanout)]


def may_repeat(neighbors, is_sorted):
    """Whether each neighbor came before; in an unsorted row, by a Bloom filter's account."""
    if is_sorted:
        return [neighbor in neighbors[max(j - 1, 0) : j] for j, neighbor in enumerate(neighbors)]
    if len(neighbors) > 256:
        return [True] * len(neighbors)
    seen, repeats = set(), []
    for word in map(mix32, neighbors):
        marks = {(word % 32, word >> 26), (word % 32, word >> 20 & 63)}
        repeats.append(marks <= seen)
        seen |= marks
    return repeats


class Relation:
    """One adjacency, and the rules for drawing from its rows."""

    def __init__(self, adjacency, weights=None, exclude=(), edge_times=None, table=False):
        self.rows, self.sorted, self.table = rows_of(adjacency), adjacency.sorted, table
        self.weights = None if weights is None else np.asarray(weights).tolist()
        self.times = None if edge_times is None else np.asarray(edge_times).tolist()
        self.excluded = set(np.asarray(exclude).tolist())

    def weight(self, edge):
        return 0 if edge in self.excluded else self.weights[edge] if self.weights else 1

    def draw(self, random, shared, node, time, fanout, replace, strategy):
        row = self.rows[node] if node < len(self.rows) else []
        if self.times:
            row = [entry for entry in row if self.times[entry[1]] < time]
            row.sort(key=lambda entry: (self.times[entry[1]], entry[1]))
        allowed = [entry for entry in row if self.weight(entry[1])]
        if strategy == "recent" and self.times:
            return allowed[::-1][: None if fanout < 0 else fanout]
        if fanout < 0 or not allowed or (not replace and len(row) <= fanout):
            return allowed
        if not self.weights and strategy != "labor":
            drawn = draw_uniformly(random, row, fanout, replace)
            if all(self.weight(edge) for _, edge in drawn):
                return drawn
        random, weights = random.aside(), [self.weight(edge) for _, edge in row]
        drawn = []
        if self.weights and strategy != "labor" and (replace or fanout <= 32):
            if self.table:
                table = weighted.thresholds([self.weights[edge] for _, edge in row])
                drawn = [weighted.from_table(random.aside(), table, j) for j in range(4 * fanout)]
                drawn = [j for j in drawn if weights[j]]
            elif not replace and len(row) <= 256:
                drawn = weighted.with_replacement(random.aside(), weights, 4 * fanout)
        if replace:
            drawn += weighted.with_replacement(random, weights, fanout - len(drawn))
            return [row[j] for j in drawn[:fanout]]
        bits = [random.bits(j) for j in range(len(row))]
        if strategy == "labor":
            for j, repeat in enumerate(may_repeat([other for other, _ in row], self.sorted)):
                bits[j] = bits[j] if repeat else shared.bits(row[j][0])
        drawn += weighted.without_replacement(bits, weights, fanout)
        return [row[j] for j in list(dict.fromkeys(drawn))[:fanout]]


def expand_types(
    key,
    relations,
    seeds,
    fanouts,
    first_hop=0,
    times=None,
    replace=False,
    strategy="random",
    sort=False,
):
    """Samples over (Relation, rows' type, neighbors' type) triples, from each type's seeds.

    A node is a pair (owner, id). Returns the node of each slot of each type, and for each edge of
    each relation (neighbor's slot, seed's slot, edge id).
    """
    root, nodes, edges = Random.from_key(key), [list(s) for s in seeds], [[] for _ in relations]
    slot_of = [{node: slot for slot, node in reversed(list(enumerate(s)))} for s in seeds]
    known = [0] * len(seeds)
    for hop, hop_fanouts in enumerate(fanouts, first_hop):
        frontiers = [list(enumerate(s))[n:] for s, n in zip(nodes, known, strict=True)]
        known = list(map(len, nodes))
        for r, (relation, rows, to) in enumerate(relations):
            stream = root.fork(hop * len(relations) + r)
            shared = root.fork(2**40 + hop * len(seeds) + to)
            for slot, (owner, node) in frontiers[rows]:
                time, drawn = None if times is None else times[owner], []
                for neighbor, edge in relation.draw(
                    stream.fork(slot), shared, node, time, hop_fanouts[r], replace, strategy
                ):
                    if (owner, neighbor) not in slot_of[to]:
                        slot_of[to][owner, neighbor] = len(nodes[to])
                        nodes[to].append((owner, neighbor))
                    drawn.append((slot_of[to][owner, neighbor], slot, edge))
                edges[r] += sorted(drawn) if sort else drawn
    return nodes, edges


def expand(key, adjacency, seeds, fanouts, hop=0, **options):
    rules = {
        n: options.pop(n) for n in ("weights", "exclude", "edge_times", "table") if n in options
    }
    relations = [(Relation(adjacency, **rules), 0, int(adjacency.bipartite))]
    types = [seeds, []] if adjacency.bipartite else [seeds]
    nodes, edges = expand_types(key, relations, types, [[f] for f in fanouts], hop, **options)
    return nodes[-1], edges[0]


def owned(seeds, disjoint, first=0):
    return [
        (i if disjoint else None, node) for i, node in enumerate(np.asarray(seeds).tolist(), first)
    ]


def owner_slots(nodes, size, padding, num_owners):
    return padded([num_owners if v == padding else owner for owner, v in nodes], size, num_owners)


def block_fields(adjacency, seeds, num_seeds, nodes, edges, max_nodes, max_edges, one_hop, owners):
    sides = max_nodes, num_seeds if adjacency.bipartite else max_nodes
    flip = 1 if adjacency.direction == "in" else -1
    node_ids = padded([node for _, node in nodes], max_nodes, adjacency.num_neighbors)
    fields = {
        **edge_fields([edge[:2][::flip] for edge in edges], max_edges, *sides[::flip]),
        "node_ids": node_ids,
        "edge_ids": padded([edge[2] for edge in edges], max_edges, adjacency.max_edges),
        "seed_mask": padded([v for _, v in seeds], num_seeds, adjacency.num_rows)
        < adjacency.num_rows,
        "needed_edges": len(edges),
        "ok": True,
    }
    if not adjacency.bipartite:
        fields["graph.node_mask"] = node_ids < adjacency.num_neighbors
        fields["needed_nodes"] = len(nodes)
    if owners:
        fields["owners"] = owner_slots(nodes, max_nodes, adjacency.num_neighbors, owners)
    if one_hop:
        fields["indptr"] = np.searchsorted([edge[1] for edge in edges], np.arange(num_seeds + 1))
    return fields


def sample_subgraph(
    key, adjacency, seeds, fanouts, max_nodes=None, max_edges=None, disjoint=False, **options
):
    owners = len(seeds) if disjoint or "times" in options else 0
    seeds, n = owned(seeds, owners), adjacency.num_neighbors * max(owners, 1)
    if max_edges is None:
        frontiers = [len(seeds)]
        for fanout in fanouts:
            frontiers.append(min(frontiers[-1] * fanout, n))
        max_edges = int(np.dot(frontiers[:-1], fanouts))
    if max_nodes is None:
        max_nodes = min(max_edges, n) + (0 if adjacency.bipartite else len(seeds))
    nodes, edges = expand(key, adjacency, seeds, fanouts, **options)
    sizes = max_nodes, max_edges, len(fanouts) == 1, owners
    return block_fields(adjacency, seeds, len(seeds), nodes, edges, *sizes)


def sample_blocks(key, adjacency, seeds, fanouts, disjoint=False, **options):
    owners = len(seeds) if disjoint or "times" in options else 0
    seeds, blocks = owned(seeds, owners), []
    slots, most = len(seeds), len(seeds) + adjacency.num_neighbors * max(owners, 1)
    for hop, fanout in enumerate(fanouts):
        nodes, edges = expand(key, adjacency, seeds, [fanout], hop, **options)
        sizes = min(slots * (1 + fanout), most), slots * fanout
        blocks.insert(0, block_fields(adjacency, seeds, slots, nodes, edges, *sizes, True, owners))
        seeds, slots = nodes, sizes[0]
    return blocks
