import numpy as np
from reference import sampling, walks
from support import Case, random_graph, random_ids, random_key

import jaxgraph as jg


def indexed(index_by):
    """Hands the op a finished index, so that the tests of corrupt input reach its arrays."""

    def make(rng, scale):
        adjacency = random_graph(rng, 30 * scale, 200 * scale).incoming()
        values = rng.integers(9, size=200 * scale)
        seeds = random_ids(rng, 30 * scale, 7 * scale)
        return random_key(rng), index_by(adjacency, values), seeds, (adjacency, values)

    return make


def times(seeds):
    return seeds % 10


CASES = [
    Case(
        "index_by_weight, random_walk",
        indexed(jg.index_by_weight),
        lambda key, index, starts, _: jg.random_walk(key, index, starts, 4),
        lambda key, _, starts, raw: walks.random_walk(key, raw[0], starts, 4, weights=raw[1] / 1),
    ),
    Case(
        "index_by_time, sample_subgraph",
        indexed(jg.index_by_time),
        lambda key, index, seeds, _: jg.sample_subgraph(
            key, index, seeds, [2], times=times(seeds), strategy="recent"
        ),
        lambda key, _, seeds, raw: sampling.sample_subgraph(
            key,
            raw[0],
            seeds,
            [2],
            edge_times=raw[1],
            times=times(np.asarray(seeds)),
            strategy="recent",
        ),
    ),
]
