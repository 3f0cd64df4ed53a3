import jax
import jax.numpy as jnp
import numpy as np
import pytest
from point_clouds import assert_at_every_width
from reference import points as reference
from support import (
    assert_frequencies,
    assert_matches,
    assert_same,
    raises,
    ready,
    real_data,
)

import jaxgraph as jg

fps = jg.farthest_point_sample


@pytest.mark.parametrize(
    ("line", "picks", "count"),
    [
        ([3, 3, 8, 8], [0, 2, 1, 3], 4),
        ([0, np.nan, 4, 7], [0, 3, 2, 4], 3),
        ([0, 300, 900, 5000], [0, 3, 2], 3),
        ([np.inf, np.nan], [2, 2], 0),
        ([5], [0], 1),
        ([5], [], 0),
        ([], [], 0),
    ],
)
def test_points_on_a_line(line, picks, count, x64):
    result = fps(np.array(line)[:, None], len(picks))
    assert (result.indices.tolist(), result.count, result.ok) == (picks, count, True)


def awkward_clouds(rng, n):
    normal = rng.normal(size=(n, 3))
    yield "lattice", rng.integers(20, size=(n, 3))
    yield "few distinct", rng.integers(3, size=(n, 3))
    yield "all equal", np.ones((n, 3))
    yield "line", np.outer(rng.permutation(n), [1, 2, 3])
    yield "outlier", np.r_[normal[1:], [[1e15, 0, 0]]]
    yield "overflowing distances", normal * 1e37
    yield "denormal distances", normal * 1e-21
    yield "denormal points", normal * 1e-41
    yield "far from the origin", normal + 4.8e6
    yield "every scale", normal * 10.0 ** rng.integers(-18, 18, size=(n, 1))
    yield "wide", rng.normal(size=(n // 8, 33))


@pytest.mark.parametrize("n", [700, 9000])
def test_awkward_clouds_equal_the_reference(n, rng, x64):
    for _, points in awkward_clouds(rng, n):
        points = points.astype(np.float64 if x64 else np.float32)
        expected = reference.farthest_point_sample(points, 40)
        assert_at_every_width(lambda p=points: fps(p, 40), expected)


def test_many_small_clouds_of_unequal_size(rng):
    """On the CPU they go in twos, where either may run out first, or have more levels."""
    sizes = [50, 900, 900, 50, 0, 30, 1100, 200, 1200, 1300, 3, 0, 9000, 70, 1, 1, 400]
    points = rng.integers(3, size=(sum(sizes), 3)).astype(np.float32)
    points[rng.random(len(points)) < 0.03] += rng.random(3)
    expected = reference.farthest_point_sample(points, 60, sizes=sizes)
    assert_at_every_width(lambda: fps(points, 60, sizes=sizes), expected)


@pytest.mark.parametrize("dims", [2, 3, 12])
def test_large_clouds_of_unequal_size(rng, dims):
    points, key = rng.normal(size=(24_000, dims)).astype(np.float32), jax.random.key(3)
    options = dict(sizes=[300, 0, 13_700, 9900], mask=rng.random(24_000) < 0.95, key=key)
    options["mask"][-9000:] = False
    expected = reference.farthest_point_sample(points, 400, **options)
    assert_at_every_width(lambda: fps(points, 400, **options), expected)


@pytest.mark.cpu_only
@pytest.mark.parametrize("n", [63, 64, 65, 1024, 1025, 2500])
def test_picking_every_point(n, rng):
    points = rng.integers(12, size=(n, 3)).astype(np.float32)
    assert_matches(fps(points, n), reference.farthest_point_sample(points, n))


def test_more_samples_than_a_large_cloud_has_points(rng):
    """Ties at every distance, and at the end copies, whose distance is zero."""
    points, mask = rng.integers(14, size=(8500, 3)).astype(np.float32), rng.random(8500) < 0.5
    expected = reference.farthest_point_sample(points, 4400, mask=mask)
    assert_matches(fps(points, 4400, mask=mask), expected)


@pytest.mark.parametrize("dims", [3, 6])
def test_a_large_cloud_among_many_small_ones(rng, dims):
    sizes = np.insert(rng.integers(40, size=20), 7, 9000)
    points = rng.normal(size=(sizes.sum() + 5, dims)).astype(np.float32)
    expected = reference.farthest_point_sample(points, 30, sizes=sizes)
    assert_matches(fps(points, 30, sizes=sizes), expected)


def test_many_samples_from_middling_clouds(rng):
    points, sizes = rng.normal(size=(4400, 3)).astype(np.float32), [4100, 300]
    expected = reference.farthest_point_sample(points, 1024, sizes=sizes)
    assert_matches(fps(points, 1024, sizes=sizes), expected)


def test_thousands_of_ties_for_farthest(rng):
    """Distinct points whose distances from the rest all overflow, and copies of one point."""
    points = rng.normal(size=(16_000, 3)).astype(np.float32)
    points[::3] *= np.float32(1e25)
    points[1::3] = 9
    assert_at_every_width(lambda: fps(points, 60), reference.farthest_point_sample(points, 60))


def test_a_cloud_of_many_leaves(rng):
    points, mask = rng.random((140_000, 3), np.float32), rng.random(140_000) < 0.9
    assert_matches(
        fps(points, 25, mask=mask), reference.farthest_point_sample(points, 25, mask=mask)
    )


@pytest.mark.parametrize("name", ["lidar", "room"])
def test_real_scans_equal_the_reference(name):
    points = real_data(name)["points"]
    assert_matches(fps(points, 4096), reference.farthest_point_sample(points, 4096))


@pytest.mark.cpu_only
def test_random_starts_are_uniform_over_present_points():
    points, mask = np.arange(4.0)[:, None], np.array([1, 0, 1, 1])
    keys = jax.random.split(jax.random.key(0), 1500)
    by_key = jax.vmap(lambda key: fps(points, 1, key=key, mask=mask))(keys)
    by_cloud = fps(np.tile(points, (1500, 1, 1)), 1, key=keys[0], mask=np.tile(mask, (1500, 1)))
    for result in by_key, by_cloud:
        assert_frequencies(result.indices[:, 0].tolist(), {0: 1 / 3, 2: 1 / 3, 3: 1 / 3})


def test_leading_axes_are_a_batch(rng):
    points, start = rng.random((2, 3, 20, 3), np.float32), rng.integers(20, size=(2, 3))
    expected = jax.vmap(jax.vmap(lambda p, s: fps(p, 4, start=s)))(points, start)
    assert_same(fps(points, 4, start=start), expected)
    assert fps(points, 4, sizes=[5, 0, 9]).indices.shape == (2, 3, 3, 4)
    assert fps(points[:0], 4).indices.shape == (0, 3, 4)


def test_starts_index_the_concatenation_and_skip_absent_points():
    points = np.array([[0], [1], [np.nan], [3], [4], [5], [6]])
    result = fps(points, 1, sizes=[2, 0, 3, 2], start=[1, 2, 2, 7])
    assert result.indices[:, 0].tolist() == [1, 7, 3, 5]


def test_input_as_users_hold_it(rng):
    points = rng.integers(200, size=(50, 6))
    expected = fps(points[::-1, ::2].astype(np.float32, order="C"), 9, key=jax.random.key(1))
    for dtype in np.uint8, np.int64, np.float16, jnp.bfloat16:
        held = points.astype(dtype)[::-1, ::2]
        assert_same(fps(held, np.int8(9), key=jax.random.PRNGKey(1)), expected)
    assert_same(fps(points[::-1, ::2].tolist(), 9, key=jax.random.key(1)), expected)


def test_gradients_reach_the_picked_points(rng):
    points = rng.random((12, 2), np.float32)
    gradient = jax.grad(lambda p: jg.gather(p, fps(p, 3).indices).sum())(points)
    np.testing.assert_array_equal(np.flatnonzero(gradient[:, 0]), np.sort(fps(points, 3).indices))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"start": -1}, "farthest_point_sample: start holds -1"),
        ({"start": 6}, "start holds 6"),
        ({"start": 0, "sizes": [2, 3]}, "start holds 0, which is outside its cloud"),
        ({"sizes": [3, 3]}, "sizes sums to 6, but there are only 5"),
        ({"sizes": [-2, 3]}, "sizes holds -2"),
    ],
)
def test_bad_data(options, message):
    with raises(message):
        ready(jax.jit(lambda p: fps(p, 2, **options).indices)(np.eye(5)))
    result = fps(np.eye(5), 2, check=False, **options)
    assert not result.ok and np.all((result.indices >= 0) & (result.indices <= 5))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fps(np.eye(3), 4), "num_samples is 4, but there are only 3"),
        (lambda: fps(np.eye(3), -1), "at least 0"),
        (lambda: fps(np.ones(3), 1), r"points\[:, None\]"),
        (lambda: fps(np.eye(3) * 1j, 1), "real numbers"),
        (lambda: fps(np.eye(3), 1, mask=[True]), "mask has shape"),
        (lambda: fps(np.eye(3), 1, start=[0, 1]), "start has shape"),
        (lambda: fps(np.eye(3), 1, key=3), "jax.random.key"),
        (lambda: jax.jit(fps)(np.eye(3), 1), "static_argnames"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
