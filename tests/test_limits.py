"""Capacities at their edge, sizes beyond any limit, and memory that runs out."""

import inspect
import re
import subprocess
import sys
import textwrap
from functools import partial

import jax
import numpy as np
import pytest
from support import raises, random_graph, ready

import jaxgraph as jg


@pytest.fixture
def calls(rng):
    """Each op that has a capacity, with all its other arguments."""
    graph, points, key = random_graph(rng, 24, 150), rng.random((40, 3)), jax.random.key(0)
    index, ids = graph.incoming(), [3, 0, 24, 3, 7]

    def one_block(check=True, **capacities):
        for_each_hop = {name: [size] for name, size in capacities.items()}
        return jg.sample_blocks(key, index, ids, [3], check=check, **for_each_hop)[0]

    return {
        "add_edges": partial(jg.add_edges, graph, [3, 24, 1], 2),
        "add_nodes": partial(jg.add_nodes, graph, 9),
        "add_self_loops": partial(jg.add_self_loops, graph),
        "coarsen": partial(jg.coarsen, graph, jg.neighbor_matching(graph)),
        "in_edges": partial(jg.in_edges, graph, ids),
        "neighbor_matching": partial(jg.neighbor_matching, graph),
        "out_edges": partial(jg.out_edges, graph.outgoing(), ids),
        "predecessors": partial(jg.predecessors, index, ids),
        "radius_graph": partial(jg.radius_graph, points, 0.3, cell=np.eye(3)),
        "sample_blocks": one_block,
        "sample_neighbors": partial(jg.sample_neighbors, key, index, ids, 3),
        "sample_subgraph": partial(jg.sample_subgraph, key, index, ids, [3]),
        "subgraph": partial(jg.subgraph, graph, ids),
        "subgraph of an index": partial(jg.subgraph, index, ids),
        "successors": partial(jg.successors, graph, ids, radius=2),
        "voxel_grid": partial(jg.voxel_grid, points, 0.4),
    }


CAPACITIES = [
    (op, name)
    for op in jg.__all__
    if inspect.isfunction(getattr(jg, op)) and op != "from_jraph"  # That one only sets a shape.
    for name in inspect.signature(getattr(jg, op)).parameters
    if name in ("max_nodes", "max_edges", "max_clusters")
] + [("subgraph of an index", "max_edges")]
every_capacity = pytest.mark.parametrize(("op", "name"), CAPACITIES)


def need(result, name):
    field = "count" if hasattr(result, "count") else name.replace("max", "needed")
    return int(getattr(result, field))


def contents(result):
    """The real part of a result, which is the same at any capacity that is enough."""
    if isinstance(result, jg.Selection):
        return result.indices[result.mask].tolist()
    if isinstance(result, jg.Clusters):
        return result.members[result.mask].tolist()
    graph = getattr(result, "graph", result)
    return [ids[graph.edge_mask].tolist() for ids in (graph.senders, graph.receivers)]


@every_capacity
def test_a_capacity_below_at_and_above_the_need(calls, op, name):
    call = calls[op]
    roomy = call(**{name: 1000})
    needed = need(roomy, name)
    for capacity in needed, needed + 1:
        result = call(**{name: capacity})
        assert result.ok and need(result, name) == needed and contents(result) == contents(roomy)
    with raises(f"{name}.* is {needed - 1}.* {needed}"):
        ready(call(**{name: needed - 1}))
    cut = call(**{name: needed - 1}, check=False)
    assert not cut.ok and need(cut, name) == needed


@every_capacity
@pytest.mark.cpu_only
def test_a_capacity_that_is_no_size_is_refused(calls, op, name):
    for capacity, problem in (2**31, "int32"), (2**70, "int32"), (-1, "at least"):
        with pytest.raises(ValueError, match=problem):
            calls[op](**{name: capacity})
    with pytest.raises(TypeError, match=name):
        calls[op](**{name: 99.5})


TOO_LARGE = """
    import resource
    import jax, numpy as np
    import jaxgraph as jg

    graph, key, points = jg.Graph.from_edges([0], [1], 2), jax.random.key(0), np.eye(3)
    index, most = jax.block_until_ready(graph.incoming()), 2**31 - 1
    many = jax.numpy.zeros(40_000_000, np.int32)
    large = jax.block_until_ready(jg.Graph.from_edges(many, many, 1))
    in_use = int(open("/proc/self/status").read().split("VmData:")[1].split()[0]) << 10
    resource.setrlimit(resource.RLIMIT_DATA, (in_use + (600 << 20),) * 2)
    for call in [
        lambda: jg.add_edges(graph, 0, 1, max_edges=most),
        lambda: jg.knn(points, points, most),
        lambda: jg.knn(points, points, 2**40),
        lambda: jg.radius_graph(points, 1e4, cell=np.eye(3), max_edges=100),
        lambda: jg.radius_graph(points, 1e30, cell=np.eye(3), max_edges=100),
        lambda: jg.random_walk(key, index, [0], most),
        lambda: jg.sample_blocks(key, index, [1], [10**9] * 4, replace=True),
        lambda: jg.sample_negatives(key, index, [0, 1], most),
        lambda: large.incoming(),
    ]:
        try:
            print("returned", jax.block_until_ready(call()).ok)
        except (ValueError, RuntimeError) as error:
            print(repr(error))
    print(jg.to_simple(graph).graph.num_edges)
"""


@pytest.mark.cpu_only
@pytest.mark.skipif(sys.platform != "linux", reason="it caps memory as Linux does")
def test_what_cannot_fit_is_refused_and_the_process_goes_on():
    command = [sys.executable, "-c", textwrap.dedent(TOO_LARGE)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    *errors, scratch, afterwards = done.stdout.splitlines()
    assert len(errors) == 8 and all(re.search(r"jaxgraph\.|Out of memory", e) for e in errors)
    assert "Graph.incoming: out of memory for scratch space" in scratch and afterwards == "1"
