import numpy as np
from inputs import Inputs, Workload, big, power_law, seeded, stored, weighted
from numpy.random import Generator


def timed(rng: Generator, scale: float, recent: bool) -> Inputs:
    """Each edge has a time, and a node is asked about at a time in the later half."""
    graph = big(rng, scale)
    edge_times = rng.integers(10**9, size=len(graph["senders"]), dtype=np.int32)
    node_times = rng.integers(10**9 // 2, 10**9, graph["num_nodes"], dtype=np.int32)
    times = dict(edge_times=edge_times, node_times=node_times)
    return seeded(rng, graph, 1024, fanouts=(15, 10), recent=recent, **times)


def academic(rng: Generator, scale: float) -> Inputs:
    """Papers, authors and topics, in five relations."""
    sizes = {"paper": int(7e5 * scale), "author": int(1e6 * scale), "topic": int(6e4 * scale)}
    cites = power_law(rng, sizes["paper"], 1e7 * scale)
    relations = {("paper", "cites", "paper"): (cites["senders"], cites["receivers"])}
    for other, name in ("author", "wrote"), ("topic", "tags"):
        count = int(7e6 * scale)
        names = rng.permutation(sizes[other]).astype(np.int32)
        others = names[(rng.random(count) ** 2 * sizes[other]).astype(int)]
        papers = rng.integers(sizes["paper"], size=count, dtype=np.int32)
        relations[other, name, "paper"] = others, papers
        relations["paper", f"rev_{name}", other] = papers, others
    seeds = seeded(rng, cites, 1024)["seeds"]
    return dict(seeds=seeds, fanouts=(10, 10), sizes=sizes, relations=relations)


WORKLOADS = {
    "sample_hop": Workload("blocks", 4, lambda r, s: seeded(r, big(r, s), 1024, fanouts=(15,))),
    "sample_blocks": Workload(
        "blocks", 4, lambda r, s: seeded(r, big(r, s), 1024, fanouts=(15, 10, 5))
    ),
    "sample_astro": Workload(
        "blocks", 3, lambda r, s: seeded(r, stored("astro_ph"), 512, fanouts=(25, 10))
    ),
    "sample_subgraph": Workload(
        "khop", 15, lambda r, s: seeded(r, big(r, s), 1024, fanouts=(15, 10, 5))
    ),
    "sample_weighted": Workload(
        "blocks", 3, lambda r, s: seeded(r, weighted(r, big(r, s)), 1024, fanouts=(15, 10))
    ),
    "sample_temporal": Workload("temporal", 2, lambda r, s: timed(r, s, recent=False)),
    "sample_recent": Workload("temporal", 2, lambda r, s: timed(r, s, recent=True)),
    "sample_typed": Workload("hetero", 2, academic),
    "sample_labor": Workload(
        "labor", 2, lambda r, s: seeded(r, big(r, s), 1024, fanouts=(15, 10, 5))
    ),
}
