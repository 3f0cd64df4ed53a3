"""How results print."""

import jax
import numpy as np
import pytest
from cases import arguments, every_case

import jaxgraph as jg

pytestmark = pytest.mark.cpu_only


def test_graphs_print_their_counts_and_short_arrays_their_values():
    graph = jg.Graph.from_edges([0, 1, 7], [1, 2, 7], 3, mask=[1, 1, 0], max_nodes=5)
    assert repr(graph) == "Graph(num_nodes=3, max_nodes=5, num_edges=2, max_edges=3)"
    assert repr(graph.incoming()) == (
        "Adjacency(max_nodes=5, num_edges=2, max_edges=3, direction='in', sorted=True)"
    )
    assert "num_nodes=(1, 2)" in repr(jg.Graph.from_edges([0], [1], (1, 2)))
    points = np.arange(20)[:, None]
    assert repr(jg.farthest_point_sample(points, 3)) == "Selection(indices=[0, 19, 9], count=3)"
    assert repr(jg.farthest_point_sample(points, 9)) == "Selection(indices=int32[9], count=9)"


def test_a_cut_result_says_what_it_needed():
    adjacency = jg.Graph.from_edges([1, 2, 3], [0, 0, 0], 4).incoming()
    block = jg.sample_neighbors(jax.random.key(0), adjacency, [0], 3, max_edges=2, check=False)
    assert "ok=False" in repr(block) and "needed_edges=3" in repr(block)


def test_printing_needs_no_values():
    graph, printed = jg.Graph.from_edges([0, 1], [1, 2], 3), []
    jax.jit(lambda traced: printed.extend([repr(traced), repr(graph)]))(graph)
    assert printed == [
        "Graph(senders=int32[2], receivers=int32[2], node_mask=bool[3])",
        repr(graph),
    ]
    assert repr(jax.eval_shape(lambda: graph)) == printed[0]
    assert repr(jax.tree.map(lambda _: 0, graph)) == "Graph(senders=0, receivers=0, node_mask=0)"
    assert repr(jax.tree.map(lambda _: None, graph)) == "Graph()"
    assert repr(jax.tree.map(np.asarray, graph)) == repr(graph)
    assert repr(jax.tree.map(lambda leaf: leaf.sum(), graph)).startswith("Graph(senders=1, ")


@every_case
def test_every_result_prints_on_one_short_line(case):
    def is_result(node):
        return type(node).__module__.startswith("jaxgraph")

    for part in filter(is_result, jax.tree.leaves(case.op(*arguments(case)), is_leaf=is_result)):
        assert len(repr(part)) < 300 and "\n" not in repr(part) and "Array" not in repr(part)
