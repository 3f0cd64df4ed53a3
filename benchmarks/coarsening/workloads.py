from inputs import Workload, medium, stored, weighted

WORKLOADS = {
    "match_mesh": Workload("match", 2, lambda r, s: weighted(r, stored("wing"))),
    "match_power_law": Workload("match", 2, lambda r, s: weighted(r, medium(r, s))),
    # SciPy, the fastest peer here, returns no edge map.
    "simple_cora": Workload("simple", 1, lambda r, s: dict(stored("cora"), num_nodes=2708)),
    "simple_power_law": Workload("simple", 4, medium),
    "index_power_law": Workload("index", 4, medium),
}
