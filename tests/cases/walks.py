from reference import walks
from support import Case, random_graph, random_ids, random_key

import jaxgraph as jg


def outgoing(rng, scale):
    adjacency = random_graph(rng, 30 * scale, 130 * scale).outgoing()
    return random_key(rng), adjacency, random_ids(rng, 30 * scale, 7 * scale)


def weighted(rng, scale):
    return *outgoing(rng, scale), rng.random(130 * scale) * (rng.random(130 * scale) > 0.2)


BIASED = dict(p=0.25, q=4.0, restart=0.125)

CASES = [
    Case(
        "random_walk plain",
        outgoing,
        lambda *args: jg.random_walk(*args, 6),
        lambda *args: walks.random_walk(*args, 6),
    ),
    Case(
        "random_walk biased",
        weighted,
        lambda *args: jg.random_walk(*args[:3], 6, weights=args[3], **BIASED),
        lambda *args: walks.random_walk(*args[:3], 6, weights=args[3], **BIASED),
    ),
]
