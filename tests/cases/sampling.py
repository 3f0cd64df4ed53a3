import numpy as np
from reference import hetero_sampling, negatives
from reference import sampling as reference
from support import Case, random_graph, random_ids, random_key

import jaxgraph as jg


def incoming(rng, scale):
    adjacency = random_graph(rng, 60 * scale, 500 * scale).incoming()
    return random_key(rng), adjacency, random_ids(rng, 60 * scale, 7 * scale)


def bipartite(rng, scale):
    adjacency = random_graph(rng, (20 * scale, 90 * scale), 300 * scale).outgoing()
    return random_key(rng), adjacency, random_ids(rng, 20 * scale, 7 * scale)


def one_hop(name, make, fanout, **options):
    def room(adjacency):
        return {"max_edges": 3 * adjacency.max_edges} if fanout < 0 else {}

    return Case(
        f"sample_neighbors {name}",
        make,
        lambda *args: jg.sample_neighbors(*args, fanout, **options, **room(args[1])),
        lambda *args: reference.sample_subgraph(*args, [fanout], **options, **room(args[1])),
    )


def many_hops(name, fanouts, **options):
    return Case(
        name,
        incoming,
        lambda *args: getattr(jg, name)(*args, fanouts, **options),
        lambda *args: getattr(reference, name)(*args, fanouts, **options),
    )


def with_edge_values(rng, scale):
    """Adds weights, a third of them zero, and edge ids to exclude."""
    edges = 500 * scale
    weights = rng.exponential(size=edges) * (rng.random(edges) > 0.3)
    return *incoming(rng, scale), weights, random_ids(rng, edges, 60 * scale)


def selective(name, sampler, fanouts, arrays, **options):
    def call(module, key, adjacency, seeds, weights, exclude):
        given = {"weights": weights, "exclude": exclude}
        given = {array: given[array] for array in arrays}
        return getattr(module, sampler)(key, adjacency, seeds, fanouts, **given, **options)

    return Case(
        f"{sampler} {name}",
        with_edge_values,
        lambda *args: call(jg, *args),
        lambda *args: call(reference, *args),
    )


def with_table(key, adjacency, seeds, weights, exclude):
    table = jg.index_by_weight(adjacency, weights)
    return jg.sample_subgraph(key, table, seeds, (3, 2), exclude=exclude)


def expected_with_table(key, adjacency, seeds, weights, exclude):
    options = dict(weights=weights, exclude=exclude, table=True)
    return reference.sample_subgraph(key, adjacency, seeds, (3, 2), **options)


def with_times(rng, scale):
    edge_times, times = rng.integers(-9, 9, 500 * scale), rng.integers(-9, 12, 7 * scale)
    return *incoming(rng, scale), edge_times, times


def temporal(sampler, strategy):
    def op(key, adjacency, seeds, edge_times, times):
        index = jg.index_by_time(adjacency, edge_times)
        return getattr(jg, sampler)(key, index, seeds, (3, 2), times=times, strategy=strategy)

    def expected(key, adjacency, seeds, edge_times, times):
        options = dict(edge_times=edge_times, times=np.asarray(times), strategy=strategy)
        return getattr(reference, sampler)(key, adjacency, seeds, (3, 2), **options)

    return Case(f"{sampler} temporal {strategy}", with_times, op, expected)


WRITES, CITES, LISTS = (
    ("author", "writes", "paper"),
    ("paper", "cites", "paper"),
    ("paper", "lists", "author"),
)


def typed(rng, scale):
    sizes = {"author": 20 * scale, "paper": 40 * scale}
    adjacencies = {
        relation: random_graph(
            rng, (sizes[relation[0]], sizes[relation[2]]), 200 * scale
        ).incoming()
        for relation in (WRITES, CITES, LISTS)
    }
    seeds = {"paper": random_ids(rng, 40 * scale, 5 * scale)}
    return random_key(rng), adjacencies, seeds, rng.random(200 * scale)


def heterogeneous():
    fanouts = {WRITES: (2, 3), CITES: (3, 0), LISTS: (1, 2)}

    def op(key, adjacencies, seeds, weights):
        room = 20 * len(seeds["paper"])
        options = dict(weights={WRITES: weights}, max_nodes=room, max_edges=room)
        return hetero_sampling.flatten(
            jg.sample_subgraph(key, adjacencies, seeds, fanouts, **options)
        )

    def expected(key, adjacencies, seeds, weights):
        room, rules = 20 * len(seeds["paper"]), {WRITES: {"weights": weights}}
        return hetero_sampling.sample(key, adjacencies, seeds, [(fanouts, room, room)], rules=rules)

    return Case("sample_subgraph heterogeneous", typed, op, expected)


CASES = [
    one_hop("plain", incoming, 4),
    one_hop("replace", incoming, 5, replace=True, sort=True),
    one_hop("all", incoming, -1, sort=True),
    one_hop("bipartite", bipartite, 3),
    many_hops("sample_blocks", (3, 2, 2)),
    many_hops("sample_subgraph", (3, 2, 2), sort=True),
    selective("weighted", "sample_blocks", (3, 2), ["weights", "exclude"]),
    selective("excluding", "sample_subgraph", (3, 2), ["exclude"], replace=True, disjoint=True),
    selective("labor", "sample_subgraph", (3, 2), [], strategy="labor"),
    Case("sample_subgraph index_by_weight", with_edge_values, with_table, expected_with_table),
    temporal("sample_blocks", "random"),
    heterogeneous(),
    Case(
        "sample_negatives",
        incoming,
        lambda *args: jg.sample_negatives(*args, 3),
        lambda *args: negatives.sample_negatives(*args, 3),
    ),
]
