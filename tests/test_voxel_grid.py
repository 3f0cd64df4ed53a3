import jax
import numpy as np
import pytest
from point_clouds import hard_clouds, stacked_results
from reference import neighbors as reference
from support import assert_matches, cpu_limits, raises, ready, real_data

import jaxgraph as jg


@pytest.mark.parametrize(
    ("dims", "dtype"), [(1, "float32"), (3, "float32"), (3, "float64"), (11, "float64")]
)
def test_hard_clouds_equal_the_reference(rng, dims, dtype):
    clouds = hard_clouds(rng, 3000, dims, dtype)
    with jax.enable_x64(dtype == "float64"):
        for size in 1e-9, 0.25, 100.0:
            expected = stacked_results([reference.voxel_grid(p, size) for p in clouds])
            assert_matches(jg.voxel_grid(clouds, size), expected)


@pytest.mark.cpu_only
def test_a_table_that_has_to_grow(rng):
    points = rng.integers(70, size=(200_000, 3)).astype(np.float32)
    with cpu_limits(threads=1):
        assert_matches(jg.voxel_grid(points, 1), reference.voxel_grid(points, 1))


@pytest.mark.cpu_only
@pytest.mark.parametrize(("dims", "dtype"), [(1, "float32"), (3, "float32"), (2, "float64")])
@pytest.mark.parametrize("threads", [2, 4])
def test_a_large_cloud_is_shared_among_threads(rng, dims, dtype, threads):
    """The suite's four devices give XLA four threads. Outliers send a cloud back to two."""
    mask = rng.random(70_000) < 0.9
    with jax.enable_x64(dtype == "float64"), cpu_limits(threads=threads):
        for points in hard_clouds(rng, len(mask), dims, dtype):
            expected = reference.voxel_grid(points, 0.25, mask=mask)
            assert_matches(jg.voxel_grid(points, 0.25, mask=mask), expected)


def test_voxels_are_floors_and_minus_zero_is_zero():
    points = np.array([[0.5], [-0.5], [-0.0], [-1], [1], [2**23 + 1], [2**23 + 2], [-1e-30]])
    assert jg.voxel_grid(points, 1).labels.tolist() == [0, 1, 0, 1, 2, 3, 4, 1]


def test_clouds_share_no_voxel():
    clusters = jg.voxel_grid(np.zeros((5, 2)), 1, sizes=[2, 0, 2])
    assert_matches(clusters, {"labels": [0, 0, 1, 1, 5], "members": [0, 2, 5, 5, 5], "count": 2})


@pytest.mark.parametrize("size", [0, 1])
def test_no_points_present(size):
    clusters = jg.voxel_grid(np.zeros((size, 3)), 1, mask=np.zeros(size, bool))
    assert_matches(clusters, {"labels": [1] * size, "count": 0, "ok": True})


@pytest.mark.parametrize("room", [0, 2, 3, 4])
def test_capacity(room):
    points = np.array([[5], [1], [5], [9], [1]], np.float32)
    expected = reference.voxel_grid(points, 2, room)
    assert_matches(jg.voxel_grid(points, 2, max_clusters=room, check=False), expected)
    if room < 3:
        with raises(f"max_clusters is {room}, but the result needs 3"):
            ready(jg.voxel_grid(points, 2, max_clusters=room))


@pytest.mark.parametrize("side", [0, -1, np.nan])
def test_bad_sides(side):
    with raises(f"size holds {side}"):
        ready(jg.voxel_grid(np.eye(2), [1.0, side]))
    assert_matches(jg.voxel_grid(np.eye(2), [1.0, side], check=False), {"ok": False, "count": 0})
    with pytest.raises(ValueError, match="give one number, or 3"):
        jg.voxel_grid(np.eye(3), [1.0, side])


@pytest.mark.parametrize("name", ["lidar", "room"])
def test_real_clouds(name):
    points = real_data(name)["points"].astype(np.float32)
    assert_matches(jg.voxel_grid(points, 0.1), reference.voxel_grid(points, 0.1))
