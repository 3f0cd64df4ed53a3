from inputs import Workload, features, lidar, scenes, shapes

WORKLOADS = {
    "fps_shapes": Workload(
        "fps", 12, lambda r, s: dict(points=shapes(r, 32, 1024 * s), k=int(512 * s))
    ),
    "fps_scenes": Workload(
        "fps", 10, lambda r, s: dict(points=scenes(r, 8, 16384 * s), k=int(4096 * s))
    ),
    "fps_lidar": Workload("fps", 8, lambda r, s: lidar(k=int(4096 * s))),
    "fps_million": Workload(
        "fps", 6, lambda r, s: dict(points=scenes(r, 1, 1e6 * s), k=int(16384 * s))
    ),
    "fps_features": Workload(
        "fps", 5, lambda r, s: dict(points=features(r, 8, 2048 * s), k=int(512 * s))
    ),
}
