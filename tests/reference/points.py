import numpy as np

from reference.graphs import padded
from reference.random import Random


def squared_distances(points, point):
    total = np.zeros(len(points), points.dtype)
    with np.errstate(all="ignore"):
        for axis in range(points.shape[1]):
            total += (points[:, axis] - point[axis]) ** 2
    return total


def clouds_of(points, mask=None, sizes=None):
    """For each cloud, where it begins and the ids of its present points."""
    present = np.isfinite(points).all(1) & (True if mask is None else np.asarray(mask))
    ends = np.cumsum([len(points)] if sizes is None else sizes)
    return [(a, a + np.flatnonzero(present[a:b])) for a, b in zip([0, *ends], ends, strict=False)]


def farthest_point_sample(points, num_samples, key=None, start=None, mask=None, sizes=None):
    points, results = np.asarray(points), []
    clouds = clouds_of(points, mask, sizes)
    starts = np.broadcast_to(-1 if start is None else start, len(clouds))
    for cloud, (begin, ids) in enumerate(clouds):
        scores = np.zeros(len(ids))
        if key is not None:
            random = Random.from_key(key).fork(cloud)
            scores = np.array([random.below(i - begin, 2**31 - 1) for i in ids], float)
        scores[ids == starts[cloud]] = np.inf
        own, picks = np.asfortranarray(points[ids]), []
        nearest = np.full(len(ids), np.inf, points.dtype)
        while len(picks) < min(num_samples, len(ids)):
            best = np.argmax(nearest if picks else scores)
            picks.append(ids[best])
            nearest = np.minimum(nearest, squared_distances(own, own[best]))
            nearest[best] = -1
        results.append(picks)
    indices = np.array([padded(picks, num_samples, len(points)) for picks in results])
    indices = indices.reshape(len(clouds), num_samples) if sizes is not None else indices[0]
    mask = indices < len(points)
    return {"indices": indices, "count": mask.sum(-1), "mask": mask}
