import numpy as np
from reference import structure as reference
from support import Case, random_graph, random_ids

import jaxgraph as jg

SQUARE, BIPARTITE = (16,), (21, 9)


def listed(graph):
    return graph


def unsorted_rows(graph):
    """An index whose rows are in reverse order, with edge ids of its own."""
    index = graph.outgoing()
    rows = np.searchsorted(index.indptr, np.arange(graph.max_edges), "right")
    order = np.lexsort((-np.arange(graph.max_edges), rows))
    arrays = index.indptr, index.indices[order], index.edge_ids[order]
    return jg.Adjacency.from_csr(*arrays, direction="out", num_nodes=graph.max_nodes)


def positional(graph):
    index = graph.incoming()
    return jg.Adjacency.from_csr(index.indptr, index.indices, num_nodes=graph.max_nodes)


def inputs(shape, form=listed, *spaces):
    """A graph, and ids of its "senders", "receivers", "edges", or "nodes" on each side."""

    def make(rng, scale):
        sizes = [n * scale for n in shape]
        graph = random_graph(rng, tuple(sizes) if sizes[1:] else sizes[0], 90 * scale)
        nodes = tuple(random_ids(rng, n, 11 * scale) for n in sizes)
        ids = {
            "nodes": nodes if sizes[1:] else nodes[0],
            "senders": random_ids(rng, sizes[0], (12, 1)),
            "receivers": random_ids(rng, sizes[-1], 5 * scale),
            "edges": random_ids(rng, graph.max_edges, 25 * scale),
        }
        return form(graph), *(ids[space] for space in spaces)

    return make


def same(name, variant, make):
    return Case(f"{name} {variant}".strip(), make, getattr(jg, name), getattr(reference, name))


def new_edges(rng, scale):
    (graph,) = inputs(BIPARTITE)(rng, scale)
    senders = np.where(rng.random((3, 1)) < 0.3, 21 * scale, rng.integers(18 * scale, size=(3, 1)))
    return graph, senders, rng.integers(7 * scale, size=6 * scale)


def several(shape):
    return lambda rng, scale: ([inputs(shape)(rng, scale + more)[0] for more in (0, 2, 1)],)


incoming, outgoing = jg.Graph.incoming, jg.Graph.outgoing

CASES = [
    same("has_nodes", "", inputs(SQUARE, listed, "senders")),
    same("edge_ids", "list", inputs(SQUARE, listed, "senders", "receivers")),
    same("edge_ids", "unsorted", inputs(BIPARTITE, unsorted_rows, "senders", "receivers")),
    Case(
        "has_edges",
        inputs(BIPARTITE, incoming, "senders", "receivers"),
        jg.has_edges,
        lambda graph, *ends: reference.edge_ids(graph, *ends) < graph.max_edges,
    ),
    Case(
        "in_degrees",
        inputs(BIPARTITE, incoming, "receivers"),
        jg.in_degrees,
        lambda graph, ids: reference.degrees(graph, 1, ids),
    ),
    Case("out_degrees", inputs(BIPARTITE), jg.out_degrees, lambda g: reference.degrees(g, 0)),
    Case(
        "in_edges",
        inputs(BIPARTITE, incoming, "receivers"),
        lambda graph, ids: jg.in_edges(graph, ids, max_edges=2 * graph.max_edges),
        lambda graph, ids: reference.incident_edges(graph, 1, ids, 2 * graph.max_edges),
    ),
    Case(
        "out_edges",
        inputs(SQUARE, listed, "nodes"),
        lambda graph, ids: jg.out_edges(graph, ids, max_edges=2 * graph.max_edges),
        lambda graph, ids: reference.incident_edges(graph, 0, ids, 2 * graph.max_edges),
    ),
    Case(
        "predecessors",
        inputs(BIPARTITE, incoming, "receivers"),
        jg.predecessors,
        lambda graph, ids: reference.reachable(graph, 1, ids, 1),
    ),
    Case(
        "successors",
        inputs((70,), outgoing, "receivers"),
        lambda graph, ids: jg.successors(graph, ids, radius=3),
        lambda graph, ids: reference.reachable(graph, 0, ids, 3),
    ),
    Case(
        "unique",
        lambda rng, scale: (random_ids(rng, 5000, (7, 30 * scale)),),
        lambda ids: jg.unique(ids, 5000),
        lambda ids: reference.unique(ids, 5000),
    ),
    same("remove_edges", "list", inputs(BIPARTITE, listed, "edges")),
    same("remove_edges", "own ids", inputs(SQUARE, unsorted_rows, "edges")),
    same("remove_edges", "positions", inputs(BIPARTITE, positional, "edges")),
    same("remove_self_loops", "", inputs(SQUARE)),
    same("sort_edges", "", inputs(BIPARTITE)),
    same("remove_nodes", "", inputs(BIPARTITE, listed, "nodes")),
    same("subgraph", "list", inputs(SQUARE, listed, "nodes")),
    same("subgraph", "incoming", inputs(SQUARE, incoming, "nodes")),
    same("subgraph", "outgoing", inputs(BIPARTITE, outgoing, "nodes")),
    same("edge_subgraph", "", inputs(SQUARE, listed, "edges")),
    Case(
        "add_nodes",
        lambda rng, scale: (*inputs(SQUARE)(rng, scale), rng.integers(6)),
        lambda graph, count: jg.add_nodes(graph, count, max_nodes=graph.max_nodes + 3),
        lambda graph, count: reference.add_nodes(graph, count, graph.max_nodes + 3),
    ),
    same("add_edges", "", new_edges),
    same("add_self_loops", "", inputs(SQUARE)),
    same("to_bidirected", "", inputs(SQUARE)),
    Case(
        "reverse",
        inputs(BIPARTITE),
        jg.reverse,
        lambda graph: {"senders": graph.receivers, "node_mask": graph.node_mask[::-1]},
    ),
    same("merge", "", several(BIPARTITE)),
]
