import numpy as np
from reference import points as reference
from support import Case, random_key

import jaxgraph as jg


def cloud(dims):
    return lambda rng, scale: (rng.normal(size=(90 * scale, dims)),)


def ragged(rng, scale):
    points = rng.integers(6, size=(9 + 90 * scale, 2)) / 2
    points[rng.integers(len(points), size=3), 1] = np.nan, np.inf, -np.inf
    sizes = rng.permutation([0, 3, 30 * scale, 60 * scale])
    return points, rng.random(len(points)) < 0.8, sizes, random_key(rng)


def case(name, make, call):
    return Case(
        f"farthest_point_sample {name}",
        make,
        lambda *args: call(jg.farthest_point_sample, *args),
        lambda *args: call(reference.farthest_point_sample, *args),
    )


CASES = [
    case("3-D", cloud(3), lambda sample, points: sample(points, 12)),
    case("7-D", cloud(7), lambda sample, points: sample(points, 5, start=17)),
    case("ragged", ragged, lambda f, p, mask, sizes, key: f(p, 9, mask=mask, sizes=sizes, key=key)),
]
