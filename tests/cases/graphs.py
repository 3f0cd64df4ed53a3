import numpy as np
from reference import coarsening, graphs
from support import Case, random_graph, random_ids, random_key

import jaxgraph as jg


def square(rng, scale):
    return (random_graph(rng, 24 * scale, 150 * scale),)


def bipartite(rng, scale):
    return (random_graph(rng, (30 * scale, 9 * scale), 100 * scale),)


def masked_edges(rng, scale):
    return (*rng.integers(9, size=(2, 40 * scale)), rng.random(40 * scale) < 0.8)


def weighted(rng, scale):
    (graph,) = square(rng, scale)
    return graph, rng.integers(5, size=graph.max_edges) / 4, random_key(rng)


def clustered(rng, scale):
    (graph,) = square(rng, scale)
    return graph, jg.neighbor_matching(graph, max_clusters=20 * scale)


def matching(name, call):
    return Case(
        f"neighbor_matching {name}",
        weighted,
        lambda *args: call(jg.neighbor_matching, *args),
        lambda *args: call(coarsening.neighbor_matching, *args),
    )


CASES = [
    Case(
        "from_edges",
        masked_edges,
        lambda s, r, mask: jg.Graph.from_edges(s, r, 9, mask=mask, max_nodes=12),
        lambda s, r, mask: {
            "senders": np.where(mask, s, 12),
            "receivers": np.where(mask, r, 12),
            "edge_mask": mask,
            "node_mask": np.arange(12) < 9,
            "num_nodes": 9,
            "num_edges": np.sum(mask),
        },
    ),
    Case("incoming", square, jg.Graph.incoming, lambda graph: graphs.index(graph, "in")),
    Case("outgoing", bipartite, jg.Graph.outgoing, lambda graph: graphs.index(graph, "out")),
    Case(
        "to_graph",
        bipartite,
        lambda graph: graph.incoming().to_graph(),
        lambda graph: {"senders": graph.senders, "receivers": graph.receivers},
    ),
    Case(
        "gather",
        lambda rng, scale: (rng.random((9 * scale, 2)), random_ids(rng, 9 * scale, (4, 5 * scale))),
        lambda values, ids: jg.gather(values, ids, fill=-1),
        lambda values, ids: graphs.gather(values, ids, -1),
    ),
    Case("to_simple", square, jg.to_simple, graphs.to_simple),
    Case("to_simple bipartite", bipartite, jg.to_simple, graphs.to_simple),
    matching("plain", lambda match, graph, weights, key: match(graph, relabel=False)),
    matching("weights", lambda match, graph, weights, key: match(graph, weights)),
    matching("key", lambda match, graph, weights, key: match(graph, key=key)),
    matching("both", lambda match, graph, weights, key: match(graph, weights, key=key)),
    Case(
        "Clusters.from_labels",
        lambda rng, scale: (random_ids(rng, 9, 12 * scale),),
        lambda labels: jg.Clusters.from_labels(labels, 9),
        lambda labels: {
            "labels": labels,
            "members": [[*labels.tolist(), label].index(label) for label in range(9)],
            "count": len(set(labels.tolist()) - {9}),
        },
    ),
    Case("coarsen", clustered, jg.coarsen, coarsening.coarsen),
    Case(
        "coarsen loop",
        clustered,
        lambda graph, clusters: jg.coarsen(graph, clusters, loop=True),
        lambda graph, clusters: coarsening.coarsen(graph, clusters, loop=True),
    ),
]
