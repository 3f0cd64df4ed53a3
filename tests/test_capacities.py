"""Choosing capacities from trials."""

import jax
import numpy as np
import pytest
from support import random_graph

import jaxgraph as jg

pytestmark = pytest.mark.cpu_only


@pytest.fixture(scope="module")
def adjacency():
    return random_graph(np.random.default_rng(0), 5000, 20_000).incoming()


def sample(op, adjacency, fanouts, seed, count, **options):
    def one(key):
        seeds = jax.random.randint(jax.random.fold_in(key, 1), (64,), 0, 4000)
        return op(key, adjacency, seeds, fanouts, **options)

    return jax.vmap(one)(jax.random.split(jax.random.key(seed), count))


@pytest.mark.parametrize(
    "op, fanouts",
    [(jg.sample_neighbors, 10), (jg.sample_blocks, (10, 5, 5)), (jg.sample_subgraph, (10, 5))],
)
def test_eight_trials_fit_many_later_batches_tightly_and_change_no_sample(op, fanouts, adjacency):
    room = jg.fit_capacities([sample(op, adjacency, fanouts, 0, 8)])
    tight = sample(op, adjacency, fanouts, 1, 300, **room)
    loose = sample(op, adjacency, fanouts, 1, 300)
    for fitted, default in zip(
        *(r if type(r) is tuple else [r] for r in (tight, loose)), strict=True
    ):
        assert fitted.graph.max_edges < min(
            1.7 * fitted.needed_edges.mean(), default.graph.max_edges
        )
        assert fitted.graph.max_nodes < 1.7 * fitted.needed_nodes.mean()
        np.testing.assert_array_equal(
            fitted.edge_ids, default.edge_ids[:, : fitted.graph.max_edges]
        )
        np.testing.assert_array_equal(
            fitted.node_ids, default.node_ids[:, : fitted.graph.max_nodes]
        )


def test_a_sampler_never_gets_more_than_its_default():
    complete = jg.Graph.from_edges(*np.indices((9, 9)).reshape(2, -1), 9).incoming()
    trials = (jg.sample_neighbors(jax.random.key(i), complete, [0, 1], 2) for i in range(3))
    assert jg.fit_capacities(trials, margin=1) == {"max_nodes": 6, "max_edges": 4}


def test_a_heterogeneous_sample_gets_capacities_by_type_and_relation(rng):
    adjacency = {
        ("author", "writes", "paper"): random_graph(rng, (300, 500), 900).incoming(),
        ("paper", "cites", "paper"): random_graph(rng, 500, 900).incoming(),
    }

    def blocks(seed, **room):
        seeds = {"paper": np.arange(100, 140)}
        return jg.sample_blocks(jax.random.key(seed), adjacency, seeds, (8, 8), **room)

    tight, loose = blocks(9, **jg.fit_capacities(map(blocks, range(4))))[0], blocks(9)[0]
    for relation, ids in tight.edge_ids.items():
        assert len(ids) < len(loose.edge_ids[relation]) / 2
        np.testing.assert_array_equal(ids, loose.edge_ids[relation][: len(ids)])


def test_other_ops_may_be_tried_with_no_room(rng):
    graph = random_graph(rng, 200, 900)
    clusters = jg.neighbor_matching(graph, max_clusters=0, check=False)
    room = jg.fit_capacities([clusters], margin=0)
    clusters = jg.neighbor_matching(graph, **room)
    assert clusters.mask.all()
    room = jg.fit_capacities([jg.coarsen(graph, clusters, max_edges=0, check=False)], margin=0)
    assert jg.coarsen(graph, clusters, **room).graph.edge_mask.all()


def test_mistakes(adjacency):
    whole = sample(jg.sample_blocks, adjacency, (3, 3), 0, 2)
    cut = sample(jg.sample_blocks, adjacency, (3, 3), 0, 2, max_edges=(5, None), check=False)
    for error, message, call in [
        (ValueError, "hide part of its need", lambda: jg.fit_capacities([cut])),
        (ValueError, "one or more", lambda: jg.fit_capacities([])),
        (ValueError, "the same op", lambda: jg.fit_capacities([whole, whole[0]])),
        (ValueError, "margin is -1", lambda: jg.fit_capacities([whole], margin=-1)),
        (TypeError, "put it in a list", lambda: jg.fit_capacities(whole[0])),
        (TypeError, "whole results", lambda: jg.fit_capacities([whole[0].graph])),
        (TypeError, "outside jit", lambda: jax.jit(jg.fit_capacities)([whole])),
    ]:
        with pytest.raises(error, match=message):
            call()
