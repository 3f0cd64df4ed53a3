import numpy as np
from reference import neighbors as reference
from support import Case

import jaxgraph as jg


def cloud(dims):
    return lambda rng, scale: (
        rng.normal(size=(60 + 12 * scale, dims)),
        rng.normal(size=(20 + 2 * scale, dims)),
    )


def ragged(rng, scale, dims=2):
    """Points on a lattice, so full of ties, with every kind of absent point."""
    n = 40 + 12 * scale
    points = rng.integers(3 * n**0.25, size=(n, dims)) / 2
    points[rng.integers(n, size=3), 1] = np.nan, np.inf, -np.inf
    return points, rng.random(n) < 0.8, rng.permutation([0, 3, n // 4, n // 2])


def ragged_pair(rng, scale):
    """Finite, since the test of gradients multiplies the points by a differentiated scale."""
    arrays = (*ragged(rng, scale), *ragged(rng, scale // 4))
    return tuple(np.nan_to_num(array, posinf=1e3, neginf=-1e3) for array in arrays)


def crowded(n):
    """Room for the pairs of `ragged` points, whose lattice grows more slowly than they do."""
    return n * max(40, int(n**0.5) // 4)


def sides(*arrays):
    return dict(zip(["mask", "sizes", "query_mask", "query_sizes"], arrays, strict=False))


def crystals(rng, scale):
    """Few enough bits that edge vectors are exact, and atoms far outside their cells."""
    n = 12 + 2 * scale
    cells = np.eye(3) * np.ceil(n ** (1 / 3)) + rng.integers(-2, 3, size=(3, 3, 3)) / 4
    points = rng.integers(-200, 200, size=(n, 3)) / 16
    return points, cells, rng.permutation([1, n // 3, n // 2]), rng.random((3, 3)) < 0.8


def periodic(module, points, cells, sizes, pbc):
    room = 40 * len(points)
    pairs = module.radius_graph(points, 2.0, max_edges=room, cell=cells, sizes=sizes, pbc=pbc)
    return [pairs, module.edge_vectors(points, pairs, cell=cells, sizes=sizes)]


def case(name, make, call):
    return Case(name, make, lambda *args: call(jg, *args), lambda *args: call(reference, *args))


CASES = [
    case("knn 3-D", cloud(3), lambda m, points, queries: m.knn(points, queries, 5)),
    case(
        "knn cosine",
        cloud(20),
        lambda m, points, queries: m.knn(queries, points, 3, metric="cosine"),
    ),
    case(
        "ball_query ragged",
        ragged_pair,
        lambda m, p, mask, sizes, q, *rest: m.ball_query(p, q, 1.5, 4, **sides(mask, sizes, *rest)),
    ),
    case(
        "knn_graph ragged",
        ragged,
        lambda m, points, *rest: m.knn_graph(points, 4, max_distance=2.0, **sides(*rest)),
    ),
    case(
        "radius_graph open",
        ragged,
        lambda m, p, *rest: m.radius_graph(p, 1.0, max_edges=crowded(len(p)), **sides(*rest)),
    ),
    case("radius_graph periodic, edge_vectors", crystals, periodic),
    case(
        "voxel_grid",
        lambda rng, scale: ragged(rng, 8 * scale, 3),
        lambda m, points, *rest: m.voxel_grid(points - 2, [1.5, 0.7, 3], **sides(*rest)),
    ),
]
