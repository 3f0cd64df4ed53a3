"""The conversions that work under jit."""

import importlib.util

import numpy as np
from reference import conversions as reference
from support import Case, random_graph

import jaxgraph as jg


def with_features(rng, scale):
    graph = random_graph(rng, 16 * scale, 40 * scale)
    return graph, rng.random((16 * scale, 2)), rng.random(40 * scale)


def through_bcoo(graph, _, weights):
    graph, weights = jg.from_bcoo(jg.to_bcoo(graph, weights))
    return [graph.senders, graph.receivers, weights]


def unchanged(graph, _, weights):
    return [graph.senders, graph.receivers, np.where(graph.edge_mask, weights, 0)]


def through_jraph(graph, nodes, edges):
    graphs = jg.to_jraph(graph, nodes=nodes, edges=edges)
    return [jg.from_jraph(graphs, padded=True), graphs.nodes, graphs.edges]


CASES = [Case("to_bcoo and from_bcoo", with_features, through_bcoo, unchanged)]
if importlib.util.find_spec("jraph"):
    CASES.append(Case("to_jraph and from_jraph", with_features, through_jraph, reference.packed))
