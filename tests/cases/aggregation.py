"""Values are small dyadic numbers, so that every order of addition gives the same bits."""

import numpy as np
from reference import aggregation as reference
from reference import graphs
from support import Case, random_graph, random_ids, random_key

import jaxgraph as jg


def dyadic(rng, *shape):
    return rng.integers(-8, 9, shape) / 4


def random_neighbors(rng, points, queries, k):
    count = rng.integers(k + 1, size=queries).astype(np.int32)
    real = np.arange(k) < count[:, None]
    indices = np.where(real, rng.integers(points, size=(queries, k)), points).astype(np.int32)
    distances = np.where(real, np.sort(rng.random((queries, k)) + 0.1), np.inf)
    return jg.Neighbors(indices, distances, count, np.ones(3, np.int32))


def on_graph(width):
    def make(rng, scale):
        graph = random_graph(rng, (14 * scale, 5 + scale // 4), 60 * scale)
        return dyadic(rng, 14 * scale, width), graph, dyadic(rng, 60 * scale)

    return make


def on_block(rng, scale):
    adjacency = random_graph(rng, 30 * scale, 200 * scale).incoming()
    seeds = random_ids(rng, 30 * scale, 5 * scale)
    block = jg.sample_neighbors(random_key(rng), adjacency, seeds, 2)
    return dyadic(rng, block.graph.max_nodes, 2, 3), block


def on_clusters(rng, scale):
    clusters = jg.neighbor_matching(random_graph(rng, 24 * scale, 50 * scale))
    return dyadic(rng, 24 * scale, 3), clusters


def on_neighbors(rng, scale):
    return dyadic(rng, 9 * scale, 5), random_neighbors(rng, 9 * scale, 7 * scale, 4)


def wide_rows(rng, scale):
    return dyadic(rng, 9 * scale, 2, 9), random_ids(rng, 9 * scale, (4, 5 * scale))


def on_equal_distances(rng, scale):
    """One, two or four neighbors, equally far, have dyadic weights. Padding holds rubbish."""
    values, neighbors = on_neighbors(rng, scale)
    count = np.where(neighbors.count == 3, 2, neighbors.count)
    real = np.arange(4) < count[:, None]
    indices = np.where(real, neighbors.indices, len(values))
    distances = np.where(real, rng.integers(3, size=(len(count), 1)), -7.0)
    return values, jg.Neighbors(indices, distances, count, neighbors.status)


def case(name, make, **options):
    def call(module, values, structure, *weights):
        more = {"weights": weights[0]} if weights else {}
        return getattr(module, name.split()[0])(values, structure, **options, **more)

    return Case(name, make, lambda *args: call(jg, *args), lambda *args: call(reference, *args))


CASES = [
    case("aggregate sum", on_graph(19)),
    case("aggregate max", on_graph(19), reduce="max"),
    case("aggregate block", on_block, reduce="mean"),
    case("aggregate neighbors", on_neighbors),
    case("pool", on_clusters),
    case("interpolate", on_equal_distances),
    Case("gather wide rows", wide_rows, jg.gather, lambda *args: graphs.gather(*args, 0)),
]
