from reference import sampling as reference
from support import Case, random_graph, random_ids, random_key

import jaxgraph as jg


def incoming(rng, scale):
    adjacency = random_graph(rng, 60 * scale, 500 * scale).incoming()
    return random_key(rng), adjacency, random_ids(rng, 60 * scale, 7 * scale)


def bipartite(rng, scale):
    adjacency = random_graph(rng, (20 * scale, 90 * scale), 300 * scale).outgoing()
    return random_key(rng), adjacency, random_ids(rng, 20 * scale, 7 * scale)


def one_hop(name, make, fanout, **options):
    def room(adjacency):
        return {"max_edges": 3 * adjacency.max_edges} if fanout < 0 else {}

    return Case(
        f"sample_neighbors {name}",
        make,
        lambda *args: jg.sample_neighbors(*args, fanout, **options, **room(args[1])),
        lambda *args: reference.sample_subgraph(*args, [fanout], **options, **room(args[1])),
    )


def many_hops(name, fanouts, **options):
    return Case(
        name,
        incoming,
        lambda *args: getattr(jg, name)(*args, fanouts, **options),
        lambda *args: getattr(reference, name)(*args, fanouts, **options),
    )


CASES = [
    one_hop("plain", incoming, 4),
    one_hop("replace", incoming, 5, replace=True, sort=True),
    one_hop("all", incoming, -1, sort=True),
    one_hop("bipartite", bipartite, 3),
    many_hops("sample_blocks", (3, 2, 2)),
    many_hops("sample_subgraph", (3, 2, 2), sort=True),
]
