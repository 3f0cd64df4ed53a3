from inputs import Workload, big, seeded, stored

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
}
