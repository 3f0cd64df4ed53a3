from inputs import Workload, big, seeded

WORKLOADS = {
    "walk_uniform": Workload(
        "walk", 8, lambda r, s: seeded(r, big(r, s), 20_000, length=40, p=1.0, q=1.0)
    ),
    "walk_node2vec": Workload(
        "walk", 8, lambda r, s: seeded(r, big(r, s), 20_000, length=40, p=0.5, q=2.0)
    ),
}
