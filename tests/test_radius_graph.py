"""radius_graph and edge_vectors."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from point_clouds import assert_at_every_width, hard_clouds, stacked_results
from reference import neighbors as reference
from support import assert_matches, assert_same, raises, ready, real_data

import jaxgraph as jg


def edges_of(result):
    """Rows of (receiver, sender, *shift)."""
    rows = np.c_[result.graph.receivers, result.graph.senders, result.shifts]
    return rows[np.asarray(result.graph.edge_mask)]


def vesin_edges(points, cell, pbc, radius):
    search = pytest.importorskip("vesin").NeighborList(cutoff=radius, full_list=True)
    rows = np.column_stack(search.compute(points, cell, pbc, "ijS")).astype(int)
    return rows[np.lexsort(rows.T[::-1])]


def assert_equals_reference(points, radius, **options):
    expected = reference.radius_graph(points, radius, **options)
    assert_at_every_width(lambda: jg.radius_graph(points, radius, check=False, **options), expected)


@pytest.mark.parametrize(
    ("dims", "radius", "loop"), [(1, 0.25, True), (3, 0.5, False), (9, 2.0, False)]
)
def test_hard_open_clouds(rng, dims, radius, loop):
    clouds, options = hard_clouds(rng, 300, dims), dict(max_edges=90000, loop=loop)
    expected = stacked_results([reference.radius_graph(p, radius, **options) for p in clouds])
    assert_matches(jg.radius_graph(clouds, radius, **options), expected)


@pytest.mark.parametrize("radius", [0, 1e-30, 6e-8, 1.2e-7, 2e-16, 1, 1e20, 3.4e38])
def test_radii_from_below_the_rounding_to_beyond_all_points(rng, radius, x64):
    dtype = np.float64 if x64 else np.float32
    steps = 1 + rng.integers(3, size=(90, 3)) * np.finfo(dtype).eps
    points = (steps * rng.choice([-1, 1e-22, 0.9, 1e18], size=(90, 1))).astype(dtype)
    assert_equals_reference(points, radius, max_edges=8100)


def test_a_slab_whose_open_axis_rounds_more_than_the_radius(rng):
    points = (rng.random((80, 3)) * 4 + [0, 0, 3e7] * rng.integers(2, size=(80, 1))).astype("f")
    options = dict(cell=np.diag(np.float32([4, 4, 0])), pbc=[True, True, False])
    assert_equals_reference(points, 1.0, max_edges=2000, **options)


@pytest.mark.parametrize("dims", [1, 2, 3, 4])
def test_lattices_with_pairs_at_the_radius(rng, dims, x64):
    dtype = np.float64 if x64 else np.float32
    cell = (np.eye(dims) * 3 + np.tri(dims, k=-1)) * 0.1
    points = (rng.integers(-900, 900, size=(30, dims)) * 0.1).astype(dtype)
    assert_equals_reference(points, 0.2, max_edges=4000, cell=cell.astype(dtype), loop=x64)


def test_random_triclinic_cells_equal_vesin(rng):
    with jax.enable_x64(True):
        for _ in range(40):
            cell = (np.eye(3) + rng.uniform(-0.4, 0.4, (3, 3))) * rng.uniform(1.2, 6, (3, 1))
            points, pbc = rng.uniform(-3, 3, (50, 3)), rng.random(3) < 0.75
            result = jg.radius_graph(
                points, 2.0, max_edges=60000, cell=cell * pbc[:, None], pbc=pbc
            )
            np.testing.assert_array_equal(edges_of(result), vesin_edges(points, cell, pbc, 2.0))


def test_water_equals_vesin():
    points, cell = (real_data("water")[name].astype(float) for name in ("points", "cell"))
    with jax.enable_x64(True):
        result = jg.radius_graph(points, 5.0, max_edges=400000, cell=cell)
    np.testing.assert_array_equal(edges_of(result), vesin_edges(points, cell, True, 5.0))


def test_a_skewed_basis_of_the_same_lattice_gives_the_same_pairs(rng):
    points = rng.integers(64, size=(40, 3)) / 16
    skew = np.array([[1, 0, 0], [90, 1, 0], [-700, 50, 1]])[::-1]
    plain = edges_of(jg.radius_graph(points, 2.5, max_edges=4000, cell=3 * np.eye(3)))
    skewed = edges_of(jg.radius_graph(points, 2.5, max_edges=4000, cell=3 * skew))
    assert skewed.tolist() == sorted(skewed.tolist())
    assert sorted(np.c_[skewed[:, :2], skewed[:, 2:] @ skew].tolist()) == plain.tolist()


def test_outliers_in_a_slab(rng):
    points = rng.uniform(0, 6, (200, 3)).astype(np.float32)
    points[5, 2], points[9, 0], points[11], points[12] = 1e30, 1e9, (0, 0, -4.8e6), (5.5, 0, -4.8e6)
    cell = np.diag([6, 6, np.nan]).astype(np.float32)
    assert_equals_reference(points, 1.5, max_edges=4000, cell=cell, pbc=[True, True, False])


def test_an_atom_just_outside_the_cell():
    result = jg.radius_graph([[-1e-8, 0, 0], [0.5, 0, 0]], 1, max_edges=4, cell=10 * np.eye(3))
    assert edges_of(result).tolist() == [[0, 1, 0, 0, 0], [1, 0, 0, 0, 0]]


@pytest.mark.parametrize("radius", [0, 1, 1.1, 17.5])
def test_an_atom_neighbors_its_own_images(radius):
    assert_equals_reference(np.zeros((1, 3), np.float32), radius, max_edges=23000, cell=np.eye(3))
    if radius == 1.1:
        result = jg.radius_graph(np.zeros((1, 3)), radius, max_edges=23000, cell=np.eye(3))
        assert result.graph.num_edges == 6


@pytest.mark.parametrize("max_edges", [0, 1000, 1559, 1560, 1561])
def test_capacity(rng, max_edges):
    points = rng.random((40, 3), np.float32)
    assert_equals_reference(points, 2.0, max_edges=max_edges)
    if max_edges < 1560:
        with raises(f"max_edges is {max_edges}, but the result needs 1560"):
            ready(jg.radius_graph(points, 2.0, max_edges=max_edges))


@pytest.mark.parametrize("cells_away", [0, 250, 260])
@pytest.mark.parametrize("max_edges", [9000, 30000])
def test_unwrapped_trajectories_with_and_without_room(rng, cells_away, max_edges):
    """The CPU packs shifts into ten bits while they fit, and while the capacity lasts."""
    points = rng.uniform(0, 8, (300, 3)) + 8 * cells_away * rng.integers(-1, 2, size=(300, 3))
    assert_equals_reference(points.astype(np.float32), 3.0, max_edges=max_edges, cell=8 * np.eye(3))


def test_a_cut_row_keeps_its_first_edges(rng):
    assert_equals_reference(rng.random((3, 2), np.float32), 3.0, max_edges=101, cell=np.eye(2))


@pytest.mark.cpu_only
def test_counting_stops_at_two_billion_pairs():
    with raises("more than 2147483647 pairs"):
        ready(jg.radius_graph(np.zeros((10**6, 1)), 1.0, max_edges=10))


@pytest.mark.parametrize(("size", "sizes"), [(0, None), (1, None), (2, []), (2, [0, 0])])
def test_no_pairs(size, sizes):
    points = np.zeros((size, 2))
    result = jg.radius_graph(points, 1.0, max_edges=2, cell=9 * np.eye(2), sizes=sizes)
    assert result.ok and result.graph.senders.tolist() == [size] * 2
    assert (jg.edge_vectors(points, result, cell=9 * np.eye(2), sizes=sizes, fill=7) == 7).all()


def test_a_padding_structure_may_have_a_zero_cell():
    options = dict(cell=[np.eye(3), np.zeros((3, 3))], sizes=[1, 2], mask=[True, False, False])
    assert jg.radius_graph(np.zeros((3, 3)), 1.1, max_edges=6, **options).graph.num_edges == 6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (dict(radius=-2.0), "radius is -2;"),
        (dict(radius=np.nan), "radius is nan"),
        (dict(radius=np.inf), "images of the cell"),
        (dict(radius=1e4), "images of the cell"),
        (dict(cell=np.zeros((3, 3))), "structure 0 is singular"),
        (dict(cell=np.arange(1, 10).reshape(3, 3) / 10), "structure 0 is singular"),
        (dict(cell=np.diag([1, np.inf, 1])), "not finite"),
        (dict(points=np.diag([1, 1e12, 1])), "point 1 lies more than"),
        (dict(sizes=[2, 2]), "sizes sums to 4"),
    ],
)
def test_bad_data_raises_or_clears_ok(change, message):
    options = dict(points=np.eye(3), radius=1.0, cell=4 * np.eye(3), sizes=[3, 0]) | change
    with raises(message):
        ready(jg.radius_graph(max_edges=9, **options))
    result = jg.radius_graph(max_edges=9, check=False, **options)
    assert not result.ok and result.graph.senders.tolist() == [3] * 9


def test_bad_arguments():
    points = cell = np.eye(3)
    periodic = jg.radius_graph(points, 0.5, max_edges=9, cell=cell)
    for call, message in [
        (lambda: jg.radius_graph(points, 1, max_edges=9, cell=[1, 1, 1]), "jnp.diag"),
        (lambda: jg.radius_graph(points, 1, max_edges=9, cell=[cell] * 2), "needs sizes"),
        (lambda: jg.radius_graph(points, 1, max_edges=9, cell=cell, pbc=[1, 0]), "pbc has shape"),
        (lambda: jg.radius_graph(np.eye(7), 1, max_edges=9, cell=np.eye(7)), "the most is 6"),
        (lambda: jg.edge_vectors(points, periodic), "pass the cell"),
        (lambda: jg.edge_vectors(points, periodic.graph, cell=cell), "no shifts"),
        (lambda: jg.edge_vectors(points[:2], periodic, cell=cell), "pass the points"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_leading_axes_equal_vmap(rng):
    points, cells = rng.random((2, 9, 2)), np.eye(2) + rng.random((2, 2, 2)) / 4

    def vectors(points, cell):
        pairs = jg.radius_graph(points, 0.6, max_edges=200, cell=cell)
        return pairs, jg.edge_vectors(points, pairs, cell=cell)

    assert_same(vectors(points, cells), jax.vmap(vectors)(points, cells))
    assert_same(vectors(points, cells[0]), jax.vmap(vectors, (0, None))(points, cells[0]))


def energy(points, strain, cell, depth=1.0):
    """A pair potential that falls smoothly to zero at the radius."""
    points, cell = points + points @ strain, cell + cell @ strain
    pairs = jg.radius_graph(points, 2.0, max_edges=400, cell=cell, mask=jnp.arange(7) < 6)
    lengths = jnp.linalg.norm(jg.edge_vectors(points, pairs, cell=cell), axis=-1)
    return jnp.where(pairs.graph.edge_mask, depth * (2 - lengths) ** 3 / lengths, 0).sum() / 2


def test_forces_and_stress_match_finite_differences(rng):
    args = [
        rng.uniform(-4, 4, (7, 3)),
        np.zeros((3, 3)),
        np.diag([1.7, 2.5, 3]) + rng.random((3, 3)) / 2,
    ]
    with jax.enable_x64(True):
        jitted = jax.jit(energy)
        for which, gradient in enumerate(jax.jit(jax.grad(energy, (0, 1)))(*args)):
            expected = np.zeros(gradient.shape)
            for index in np.ndindex(gradient.shape):
                for step in 1e-6, -1e-6:
                    moved = [array.copy() for array in args]
                    moved[which][index] += step
                    expected[index] += float(jitted(*moved)) / (2 * step)
            assert expected.any()
            np.testing.assert_allclose(gradient, expected, atol=1e-6)


def test_a_force_loss_has_a_finite_gradient_with_padding(rng):
    def loss(depth, points):
        return jnp.square(jax.grad(energy)(points, jnp.zeros((3, 3)), 3 * jnp.eye(3), depth)).sum()

    gradients = jax.jit(jax.grad(loss, (0, 1)))(1.0, rng.uniform(0, 3, (7, 3)))
    assert all(np.isfinite(gradient).all() and gradient.any() for gradient in gradients)
