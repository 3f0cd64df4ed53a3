"""knn, ball_query and knn_graph."""

import subprocess
import sys

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.test_util import check_grads
from point_clouds import assert_at_every_width, hard_clouds, stacked_results
from reference import neighbors as reference
from scipy.spatial import cKDTree, distance
from support import assert_matches, assert_same, raises, ready, real_data

import jaxgraph as jg


def line(*values):
    return np.array(values, np.float32).reshape(-1, 1)


@pytest.mark.parametrize(
    ("size", "dims", "k", "dtype"),
    [
        (3300, 3, 1, "float32"),
        (3300, 3, 33, "float64"),
        (3300, 1, 7, "float32"),
        pytest.param(3300, 5, 450, "float32", marks=pytest.mark.cpu_only),
        (2100, 4, 70, "float32"),
        (2500, 16, 9, "float64"),
        pytest.param(5300, 9, 70, "float32", marks=pytest.mark.cpu_only),
        (1100, 19, 64, "float32"),
        (130, 35, 20, "float64"),
        (63, 2, 70, "float32"),
        (1500, 3, 32, "float32"),
        (700, 6, 5, "float64"),
    ],
)
def test_hard_clouds_equal_the_reference(rng, size, dims, k, dtype):
    clouds = hard_clouds(rng, size, dims, dtype)
    queries = np.concatenate([clouds[:, :60], clouds[:, 40:60] + 0.125, -clouds[:, :5]], axis=1)
    pairs = list(zip(clouds, queries, strict=True))
    with jax.enable_x64(dtype == "float64"):
        expected = stacked_results([reference.knn(p, q, k) for p, q in pairs])
        assert_at_every_width(lambda: jg.knn(clouds, queries, k), expected)
        for radius in 0.5, 6.0:
            expected = stacked_results([reference.ball_query(p, q, radius, k) for p, q in pairs])
            assert_at_every_width(lambda r=radius: jg.ball_query(clouds, queries, r, k), expected)


@pytest.mark.gpu_only
@pytest.mark.parametrize(("k", "reach"), [(1, None), (8, None), (9, 0.3), (17, None), (32, 2.0)])
def test_queries_in_groups_equal_the_cpu(rng, k, reach, on_cpu_kernels):
    """As many queries as a GPU needs to take them 32 at a time, of which few are present."""
    points, sizes = hard_clouds(rng, 5600, 3).reshape(-1, 3), [5600, 0, 5603, 20, 11_177, 11_000]
    options = dict(mask=rng.random(len(points)) < 0.1, sizes=sizes, max_distance=reach)

    def search(points):
        asking = dict(query_mask=options["mask"][::-1], query_sizes=sizes)
        return jg.knn_graph(points, k, **options), jg.knn(points, points, k, **options, **asking)

    assert_same(search(points), on_cpu_kernels(search, points))
    none = jg.knn_graph(points, k, mask=options["mask"], metric="cosine", max_distance=-0.0)
    assert none.num_edges == 0


@pytest.mark.parametrize("loop", [False, True])
def test_graphs_of_hard_clouds(rng, loop):
    points, sizes = hard_clouds(rng, 400, 3).reshape(-1, 3), [799, 0, 1, 1203, 390]
    expected = reference.knn_graph(points, 6, loop=loop, sizes=sizes)
    assert_at_every_width(lambda: jg.knn_graph(points, 6, loop=loop, sizes=sizes), expected)


@pytest.mark.parametrize("k", [31, 32, 65])
@pytest.mark.parametrize("dims", [3, 10])
def test_graphs_with_rows_around_a_warp(rng, k, dims):
    points, mask = rng.integers(4, size=(150, dims)).astype(np.float32), rng.random(150) < 0.9
    assert_matches(jg.knn_graph(points, k, mask=mask), reference.knn_graph(points, k, mask=mask))


@pytest.mark.parametrize("scale", [1e-23, 1, 1e17, 1e19])
def test_estimates_rule_out_no_neighbor_among_wide_features(rng, scale):
    """Tight clusters far apart, where dot products keep few digits of a distance."""
    centers = rng.normal(size=(4, 24))[rng.integers(4, size=300)]
    spread = rng.normal(size=(300, 24)) * 10.0 ** rng.uniform(-6, -2, size=(300, 1))
    points = ((centers + spread) * scale).astype(np.float32)
    assert_at_every_width(lambda: jg.knn_graph(points, 5), reference.knn_graph(points, 5))


@pytest.mark.parametrize("scale", [1e-23, 1e-13, 1, 1e17, 1e19])
@pytest.mark.parametrize(("size", "k"), [(900, 6), (2700, 50)])
@pytest.mark.cpu_only
def test_balls_rule_out_no_neighbor_along_a_curve_in_many_axes(rng, size, k, scale):
    """Most groups lie far from a query, and some of its nearest lie across a group's edge."""
    along = rng.integers(size // 2, size=(size, 1)) * (6 / size)
    points = (np.sin(along * rng.normal(size=20) + rng.normal(size=20)) * scale).astype(np.float32)
    points[rng.integers(size, size=3)] *= 8
    queries = np.concatenate([points[:800], points[:30] * np.float32(1.5)])
    assert_at_every_width(lambda: jg.knn(points, queries, k), reference.knn(points, queries, k))
    near = dict(max_distance=0.02 * scale)
    expected = reference.knn(points, queries, k, **near)
    assert_at_every_width(lambda: jg.knn(points, queries, k, **near), expected)


def test_k_of_every_point(rng):
    points = rng.integers(9, size=(2100, 3)).astype(np.float32)
    expected = reference.knn(points, points[:2], 2101)
    assert_at_every_width(lambda: jg.knn(points, points[:2], 2101), expected)


def test_a_tree_of_three_levels(rng):
    points = rng.normal(size=(70_000, 3)).astype(np.float32)
    sides = dict(sizes=[1000, 69_000], query_sizes=[10, 40])
    expected = reference.knn(points, points[:50], 20, **sides)
    assert_at_every_width(lambda: jg.knn(points, points[:50], 20, **sides), expected)


def test_equal_points_hear_from_the_lowest_others():
    senders = jg.knn_graph(np.ones((6, 3)), 2).senders
    assert senders.tolist() == [1, 2, 0, 2, 0, 1, 0, 1, 0, 1, 0, 1]


def test_differences_come_before_squares():
    points = line(4800000, 4800005, 4800002)
    assert_matches(
        jg.knn(points, points[:1], 3), {"indices": [[0, 2, 1]], "distances": [[0, 2, 5]]}
    )


def test_empty_clouds_among_sizes():
    graph = jg.knn_graph(line(0, 1, 2, 3), 1, sizes=[2, 0, 2, 0])
    assert graph.senders.tolist() == [1, 0, 3, 2]


def test_limits_are_strict_on_the_returned_distances(rng):
    points = rng.random((200, 3), np.float32)
    distances = jg.knn(points, points[:1], 200).distances[0]
    count = jax.vmap(lambda r: jg.knn(points, points[:1], 200, max_distance=r).count[0])
    in_ball = jax.vmap(lambda r: jg.ball_query(points, points[:1], r, 200).count[0])
    for limits in distances, np.nextafter(distances, np.float32(9)):
        expected = np.searchsorted(np.asarray(distances), limits)
        np.testing.assert_array_equal(count(limits), expected)
        np.testing.assert_array_equal(in_ball(limits), expected)


@pytest.mark.parametrize(("size", "asked", "k"), [(0, 2, 2), (2, 0, 2), (2, 2, 0), (1, 1, 3)])
def test_tiny_inputs(size, asked, k):
    points, queries = np.ones((size, 2), np.float32), np.ones((asked, 2), np.float32)
    assert_matches(jg.knn(points, queries, k), reference.knn(points, queries, k))
    assert_matches(jg.knn_graph(points, k), reference.knn_graph(points, k))


def test_cosine_ignores_scale_and_skips_zero_vectors(rng):
    points = rng.normal(size=(50, 8))
    expected = distance.cdist(points, points, "cosine")
    scaled = points * 10.0 ** rng.integers(-30, 30, size=(50, 1))
    scaled[7], expected[7], expected[:, 7] = 0, np.inf, np.inf
    expected[expected >= 1.2] = np.inf
    found = jg.knn(scaled, scaled, 50, metric="cosine", max_distance=1.2)
    np.testing.assert_allclose(found.distances, np.sort(expected), atol=1e-6)


def test_leading_axes_broadcast(rng):
    points, queries = rng.random((2, 1, 2100, 3), np.float32), rng.random((3, 40, 3), np.float32)
    sides = dict(sizes=[1500, 600], query_sizes=[30, 9])
    rows = [[reference.knn(p[0], q, 4, **sides) for q in queries] for p in points]
    expected = stacked_results([stacked_results(row) for row in rows])
    assert_matches(jg.knn(points, queries, 4, **sides), expected)


def test_the_same_array_with_another_mask(rng):
    points, mask = jnp.asarray(rng.random((40, 3))), rng.random(40) < 0.5
    assert_matches(
        jg.knn(points, points, 3, mask=mask), reference.knn(points, points, 3, mask=mask)
    )


def test_input_as_users_hold_it(rng):
    points = rng.integers(9, size=(30, 2))
    expected = jg.knn(points.astype(np.float32), points.astype(np.float32), 3)
    for given in points.tolist(), np.asfortranarray(points, np.uint8), jnp.bfloat16(points):
        assert_same(jg.knn(given, given, np.int8(3)), expected)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_gradients_match_finite_differences(rng, metric):
    def lengths(points, queries):
        return jg.knn(points, queries, 3, metric=metric).distances

    with jax.enable_x64(True):
        args = rng.normal(size=(2, 9, 3)), rng.normal(size=(4, 3))
        check_grads(jax.jit(lengths), args, order=2, modes=["rev"], eps=1e-6)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_gradients_are_finite_at_zero_distance_and_in_padding(metric):
    points = jnp.array([[1, 2], [1, 2], [np.nan, 0], [0, 0], [3, 1], [np.inf, 1]])

    def loss(points):
        found = jg.knn(points, points, 7, metric=metric)
        return jnp.where(found.mask, found.distances, 0).sum()

    first, second = jax.jit(lambda p: (jax.grad(loss)(p), jax.hessian(loss)(p)))(points)
    assert np.isfinite(first).all() and np.isfinite(second).all()
    assert first[4].any() and not first[2].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, **o: jg.knn(p, p, 2, max_distance=np.nan, **o), "knn: max_distance is nan"),
        (lambda p, **o: jg.ball_query(p, p, -1.5, 2, **o), "ball_query: radius is -1.5"),
        (lambda p, **o: jg.knn_graph(p, 2, sizes=[2, 2], **o), "sizes sums to 4"),
        (
            lambda p, **o: jg.knn(p, p, 2, sizes=[1, 2], query_sizes=[-1, 2], **o),
            "query_sizes holds -1",
        ),
    ],
)
def test_bad_data_raises_or_clears_ok(call, message):
    with raises(message):
        ready(call(line(0, 1, 2)))
    assert not call(line(0, 1, 2), check=False).ok


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: jg.knn(p, p[:, :1], 2), "last axes must be equal"),
        (lambda p: jg.knn([p] * 2, [p] * 3, 2), "must broadcast"),
        (lambda p: jg.knn(p, p, -1), "k is -1"),
        (lambda p: jg.knn(p, p, 2, metric="l1"), "metric is 'l1'"),
        (lambda p: jg.knn(p, p, 2, sizes=[3]), "query_sizes is not given"),
        (lambda p: jg.ball_query(p, p, [1, 2], 2), "radius has shape"),
        (lambda p: jg.knn_graph(np.broadcast_to(np.float32(0), (3, 2**25)), 1), "transposed"),
        (lambda p: jg.knn_graph(p, 2**30), "too many for int32"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(np.eye(3))


@pytest.mark.parametrize("name", ["spot", "lidar", "room"])
def test_real_clouds_equal_scipy_and_the_reference(rng, name):
    points = real_data(name)["points"].astype(np.float32)
    found, some = jg.knn(points, points, 16), rng.integers(len(points), size=200)
    np.testing.assert_allclose(found.distances, cKDTree(points).query(points, 16)[0], rtol=1e-5)
    np.testing.assert_array_equal(
        found.indices[some], reference.knn(points, points[some], 16)["indices"]
    )


@pytest.mark.cpu_only
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_points_take_under_a_gigabyte():
    script = """
import jax, numpy as np, jaxgraph as jg
jax.config.update("jax_platforms", "cpu")
points = np.random.default_rng(0).random((10**6, 3), np.float32)
assert jg.knn(points, points, 16).count.min() == 16
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""
    assert int(subprocess.check_output([sys.executable, "-c", script])) * 1024 < 1e9


@pytest.mark.parametrize("distance", [0, 1e-22, 1e-20, 2e-19, 1e-17])
def test_gradients_are_finite_near_zero_distance(distance):
    def total(points):
        near = jg.knn(points, [[0.0]], 2)
        return near.distances.sum() + jg.interpolate([1.0, 2.0], near).sum()

    assert np.isfinite(jax.grad(total)(np.float32([[distance], [1]]))).all()
