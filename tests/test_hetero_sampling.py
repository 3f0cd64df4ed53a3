import itertools

import jax
import numpy as np
import pytest
from cases.sampling import CITES, LISTS, WRITES, typed
from reference import hetero_sampling as reference
from small_graphs import KEY, incoming
from support import assert_frequencies, assert_matches, raises, ready

import jaxgraph as jg


def library():
    """Paper 0 has authors 0 to 2, and is cited by papers 1 to 3."""
    return {WRITES: incoming([0, 1, 2], [0] * 3, (3, 4)), CITES: incoming([1, 2, 3], [0] * 3, 4)}


@pytest.mark.cpu_only
def test_relations_draw_independently_with_their_own_fanouts():
    def sample(key):
        return jg.sample_neighbors(key, library(), {"paper": [0]}, {WRITES: 1, CITES: 2}).edge_ids

    drawn = jax.vmap(sample)(jax.random.split(KEY, 3000))
    outcomes = np.c_[drawn[WRITES], np.sort(drawn[CITES])].tolist()
    odds = {(a, *b): 1 / 9 for a in range(3) for b in itertools.combinations(range(3), 2)}
    assert_frequencies(map(tuple, outcomes), odds)


def test_each_type_has_its_own_ids():
    block = jg.sample_neighbors(KEY, library(), {"paper": [0], "author": [2]}, 3)
    assert block.node_ids["paper"].tolist() == [0, 1, 2, 3]
    assert block.node_ids["author"].tolist() == [2, 0, 1, 3]
    assert block.graph[WRITES].senders.tolist() == [1, 2, 0]
    assert block.graph[CITES].senders.tolist() == [1, 2, 3]
    assert block.num_seeds == {"author": 1, "paper": 1}


@pytest.mark.parametrize("kind", ["plain", "labor", "temporal"])
def test_blocks_equal_the_reference(kind, rng):
    key, adjacencies, seeds, _ = typed(rng, 2)
    seeds["author"], given = np.array([3, 40, 3]), dict(adjacencies)
    fanouts = {WRITES: (2, 3), CITES: (3, 0), LISTS: (1, 2)}
    options, expected = {}, {"rules": {WRITES: {"exclude": np.arange(90)}}}
    if kind == "labor":
        options["strategy"] = expected["strategy"] = "labor"
    if kind == "temporal":
        edge_times, times = rng.integers(9, size=400), rng.integers(3, 9, size=13)
        given[CITES] = jg.index_by_time(given[CITES], edge_times)
        options["times"] = {"author": times[:3], "paper": times[3:]}
        expected["rules"][CITES] = {"edge_times": edge_times}
        expected.update(times=times, disjoint=True)
    rooms = dict(max_nodes=(60, 300), max_edges=(60, 300))
    blocks = jg.sample_blocks(
        key, given, seeds, fanouts, exclude={WRITES: np.arange(90)}, **rooms, **options
    )
    hops = [({r: f[h : h + 1] for r, f in fanouts.items()}, n, n) for h, n in enumerate((60, 300))]
    assert_matches(
        [array for block in blocks for array in reference.flatten(block)],
        reference.sample(key, adjacencies, seeds, hops, **expected),
    )


def test_errors_in_the_data_name_the_type_or_relation():
    args = KEY, library(), {"paper": [0]}, 3
    with raises(r"seeds\['paper'\] holds 9"):
        ready(jg.sample_neighbors(KEY, library(), {"paper": [9]}, 1))
    with raises(r"weights\[\('author', 'writes', 'paper'\)\] holds -1"):
        ready(jg.sample_neighbors(*args, weights={WRITES: [1, -1, 1]}))
    with raises(r"max_nodes\['author'\] is 2, but the result needs 3"):
        ready(jg.sample_neighbors(*args, max_nodes={"author": 2}))
    cut = jg.sample_neighbors(*args, max_edges={CITES: 1}, check=False)
    assert not cut.ok and cut.needed_edges == {CITES: 3, WRITES: 3}
    assert (cut.graph[CITES].num_edges, cut.graph[WRITES].num_edges) == (1, 3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (dict(seeds=[0]), "must be a dict by node type"),
        (dict(seeds={"venue": [0]}), "has the key 'venue'"),
        (dict(fanout={WRITES: 1}), "give every relation a fanout"),
        (dict(weights={WRITES: [1.0]}), r"weights\[.*writes.*has shape \(1,\)"),
        (dict(adjacency={}), "sender type, name, receiver type"),
    ],
)
def test_bad_arguments(changes, message):
    with pytest.raises((TypeError, ValueError), match=message):
        jg.sample_neighbors(
            KEY, **dict(adjacency=library(), seeds={"paper": [0]}, fanout=1) | changes
        )


def test_relations_must_agree_on_the_size_of_a_type():
    with pytest.raises(ValueError, match=r"'paper' has . node slots"):
        jg.sample_neighbors(KEY, library() | {CITES: incoming([], [], 5)}, {"paper": [0]}, 1)
