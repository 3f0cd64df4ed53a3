"""Sampling from a dict of incoming adjacencies, with capacities that are given."""

from reference.graphs import edge_fields, padded
from reference.sampling import Relation, expand_types, owned, owner_slots


def flatten(block):
    """The arrays of a HeteroBlock, in the order of `block_arrays`."""
    arrays = []
    for name in sorted(block.node_ids):
        arrays += [block.node_ids[name], block.node_mask[name], block.needed_nodes[name]]
        arrays += [block.owners[name]] if block.owners else []
    for relation, graph in sorted(block.graph.items()):
        arrays += [graph.senders, graph.receivers, block.edge_ids[relation], graph.needed_edges]
    return arrays


def block_arrays(adjacencies, sizes, nodes, edges, max_nodes, max_edges, owners):
    arrays = []
    for size, listed in zip(sizes, nodes, strict=True):
        ids = padded([node for _, node in listed], max_nodes, size)
        arrays += [ids, ids < size, len(listed)]
        arrays += [owner_slots(listed, max_nodes, size, owners)] if owners else []
    for (_, adjacency), found in zip(sorted(adjacencies.items()), edges, strict=True):
        fields = edge_fields(found, max_edges, max_nodes, max_nodes, prefix="")
        ids = padded([edge[2] for edge in found], max_edges, adjacency.max_edges)
        arrays += [fields["senders"], fields["receivers"], ids, len(found)]
    return arrays


def sample(key, adjacencies, seeds, blocks, *, disjoint=False, rules=None, **options):
    """Each of `blocks` is (fanouts by relation, max_nodes, max_edges). Returns the last first.

    `rules` holds, by relation, the keyword arguments of its `Relation`.
    """
    sizes = {sender: adjacency.num_neighbors for (sender, _, _), adjacency in adjacencies.items()}
    sizes |= {receiver: adjacency.num_rows for (_, _, receiver), adjacency in adjacencies.items()}
    types, keys, nodes = sorted(sizes), sorted(adjacencies), []
    for name in types:
        nodes.append(owned(seeds.get(name, []), disjoint, sum(map(len, nodes))))
    owners, arrays = sum(map(len, nodes)) * disjoint, []
    relations = [
        (Relation(adjacencies[r], **(rules or {}).get(r, {})), types.index(r[2]), types.index(r[0]))
        for r in keys
    ]
    for hop, (fanouts, *rooms) in enumerate(blocks):
        by_hop = list(zip(*(fanouts[r] for r in keys), strict=True))
        nodes, edges = expand_types(key, relations, nodes, by_hop, hop, **options)
        type_sizes = [sizes[name] for name in types]
        arrays = block_arrays(adjacencies, type_sizes, nodes, edges, *rooms, owners) + arrays
    return arrays
