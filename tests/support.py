"""Generators and assertions that the test files share."""

import contextlib
import operator
import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
import pytest
from scipy import stats

import jaxgraph as jg


class Case(NamedTuple):
    """One way to call an op. Listing it in `cases/` puts it through every transformation.

    `make(rng, scale)` returns the arguments, whose shapes depend on the scale alone.
    `reference(*arguments)` returns an array, or a dict from attribute paths to arrays.
    """

    name: str
    make: Callable
    op: Callable
    reference: Callable


def random_graph(rng, nodes, edges, holes=0.1):
    """A multigraph with loops, hubs, isolated nodes, masked edges and unused node slots."""
    bipartite = isinstance(nodes, tuple)
    real = tuple(n - n // 8 for n in (nodes if bipartite else (nodes, nodes)))
    ends = [(rng.random(edges) ** 2 * n).astype(int) for n in real]
    mask = rng.random(edges) >= holes
    return jg.Graph.from_edges(*ends, real if bipartite else real[0], mask=mask, max_nodes=nodes)


def random_ids(rng, size, count):
    """Ids with repeats, and with padding among them."""
    return np.where(rng.random(count) < 0.15, size, rng.integers(size, size=count))


def random_key(rng):
    return jax.random.key(rng.integers(2**31))


def assert_same(actual, expected):
    """Two pytrees hold the same bits."""
    assert jax.tree.structure(actual) == jax.tree.structure(expected)
    for (path, a), b in zip(
        jax.tree.leaves_with_path(actual), jax.tree.leaves(expected), strict=True
    ):
        np.testing.assert_array_equal(a, b, err_msg=jax.tree_util.keystr(path), strict=True)


def assert_matches(result, expected):
    """A result has the fields that a reference returned."""
    if isinstance(expected, list):
        for part, wanted in zip(result, expected, strict=True):
            assert_matches(part, wanted)
    elif isinstance(expected, dict):
        for path, wanted in expected.items():
            assert_matches_field(operator.attrgetter(path)(result), wanted, path)
    else:
        assert_matches_field(result, expected, "the result")


def assert_matches_field(actual, wanted, name):
    if isinstance(actual, tuple):
        for side, wanted_side in zip(actual, wanted, strict=True):
            assert_matches_field(side, wanted_side, name)
        return
    if np.shape(wanted) == (0,):  # A reference's empty list of rows has no width.
        wanted = np.reshape(wanted, (0, *np.shape(actual)[1:]))
    assert np.shape(actual) == np.shape(wanted), name
    np.testing.assert_array_equal(actual, wanted, err_msg=name)


def assert_frequencies(outcomes, probabilities):
    """A chi-square test of hashable outcomes against a dict of their exact probabilities."""
    counts = dict.fromkeys(probabilities, 0)
    for outcome in outcomes:
        counts[outcome] += 1
    expected = np.array(list(probabilities.values())) * sum(counts.values())
    assert stats.chisquare(list(counts.values()), expected).pvalue > 1e-4


def raises(match):
    """Expects an error from the data. Wrap the result in `ready`, since it may come late."""
    return pytest.raises((ValueError, RuntimeError), match=match)


ready = jax.block_until_ready


@contextlib.contextmanager
def cpu_limits(threads=1 << 20, vector_bytes=64):
    from jaxgraph._native import cpu

    cpu.limit_threads(threads)
    cpu.limit_vector_bytes(vector_bytes)
    try:
        yield
    finally:
        cpu.limit_threads(1 << 20)
        cpu.limit_vector_bytes(64)


def real_data(name):
    """The arrays of a file in the folder that JAXGRAPH_DATA names. Skips the test without one."""
    if "JAXGRAPH_DATA" not in os.environ:
        pytest.skip("JAXGRAPH_DATA is not set")
    with np.load(Path(os.environ["JAXGRAPH_DATA"], f"{name}.npz")) as file:
        return dict(file)
