import itertools

import numpy as np
import pytest
from reference import negatives as reference
from small_graphs import KEY, incoming, star
from support import assert_frequencies, assert_matches, raises, ready

import jaxgraph as jg


@pytest.mark.cpu_only
def test_draws_are_uniform_and_independent():
    drawn = jg.sample_negatives(KEY, incoming([1, 1, 4, 0], [2, 2, 2, 1], 6), [2] * 3000, 2).indices
    odds = dict.fromkeys(itertools.product([0, 3, 5], repeat=2), 1 / 9)
    assert_frequencies(map(tuple, drawn.tolist()), odds)


@pytest.mark.parametrize("is_sorted", [False, True])
def test_a_node_joined_to_nearly_everything(is_sorted, rng):
    free = [5, 8191, 8192, 8999]
    row = np.r_[np.setdiff1d(np.arange(1, 9000), free), 7, 7]
    row = np.sort(row) if is_sorted else rng.permutation(row)
    adjacency = jg.Adjacency.from_csr([0] + [len(row)] * 9000, row, sorted=is_sorted)
    drawn = jg.sample_negatives(KEY, adjacency, [0, 3, 0], 200)
    assert_matches(drawn, reference.sample_negatives(KEY, adjacency, [0, 3, 0], 200))
    assert_frequencies(drawn.indices[::2].ravel().tolist(), dict.fromkeys(free, 1 / 4))


def test_a_node_joined_to_everything_and_padding_get_none():
    drawn = jg.sample_negatives(KEY, star(2), [0, 3, 1], 2)
    assert drawn.ok and drawn.count.tolist() == [0, 0, 2]
    assert drawn.indices[:2].tolist() == [[3, 3]] * 2


def test_absent_nodes_are_never_drawn():
    adjacency = jg.Graph.from_edges([1], [0], 4, max_nodes=5000).incoming()
    drawn = jg.sample_negatives(KEY, adjacency, [0, 0], 100).indices
    assert_frequencies(drawn.ravel().tolist(), {2: 1 / 2, 3: 1 / 2})


def test_a_bipartite_graph_gives_nodes_of_the_other_side():
    graph = jg.Graph.from_edges([0, 0, 1], [1, 2, 2], (2, 3))
    assert jg.sample_negatives(KEY, graph.outgoing(), [0], 3).indices.tolist() == [[0, 0, 0]]
    assert jg.sample_negatives(KEY, graph.incoming(), [1, 2], 1).indices.tolist() == [[1], [2]]


def test_a_bad_node():
    with raises("sample_negatives: nodes holds -1"):
        ready(jg.sample_negatives(KEY, star(2), [1, -1], 1))
    drawn = jg.sample_negatives(KEY, star(2), [1, -1], 1, check=False)
    assert not drawn.ok and drawn.count.tolist() == [1, 0]
