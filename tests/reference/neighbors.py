import itertools

import numpy as np

from reference.graphs import padded
from reference.points import clouds_of, squared_distances


def unit_vectors(vectors):
    with np.errstate(all="ignore"):
        scaled = vectors / np.abs(vectors).max(1, keepdims=True)
        return scaled / np.sqrt(squared_distances(scaled, np.zeros_like(scaled[0])))[:, None]


def search(points, queries, k, limit, metric, by_id, skip_self, sides):
    points, queries = np.asarray(points), np.asarray(queries)
    if metric == "cosine":
        points, queries = unit_vectors(points), unit_vectors(queries)
    indices = np.full((len(queries), k), len(points))
    distances = np.full((len(queries), k), np.inf, points.dtype)
    clouds = clouds_of(points, sides.get("mask"), sides.get("sizes"))
    asking = clouds_of(queries, sides.get("query_mask"), sides.get("query_sizes"))
    for (_, ids), (_, rows) in zip(clouds, asking, strict=True):
        own = np.asfortranarray(points[ids])
        for row in rows:
            squared = squared_distances(own, queries[row])
            lengths = squared / 2 if metric == "cosine" else np.sqrt(squared)
            kept = ids != row if skip_self else np.ones(len(ids), bool)
            if limit is not None:
                kept &= lengths < np.asarray(limit, points.dtype)
            found = np.flatnonzero(kept)
            if not by_id and 0 < k < len(found):
                found = found[squared[found] <= np.partition(squared[found], k)[k]]
            found = (found if by_id else found[np.argsort(squared[found], kind="stable")])[:k]
            indices[row, : len(found)], distances[row, : len(found)] = ids[found], lengths[found]
    mask = indices < len(points)
    return {"indices": indices, "distances": distances, "count": mask.sum(1), "mask": mask}


def knn(points, queries, k, max_distance=None, metric="euclidean", **sides):
    return search(points, queries, k, max_distance, metric, False, False, sides)


def ball_query(points, queries, radius, k, **sides):
    return search(points, queries, k, radius, "euclidean", True, False, sides)


def present(points, mask, sizes):
    ids = [i for _, ids in clouds_of(points, mask, sizes) for i in ids]
    return np.isin(np.arange(len(points)), ids)


def knn_graph(points, k, loop=False, max_distance=None, metric="euclidean", mask=None, sizes=None):
    points, n = np.asarray(points), len(points)
    sides = dict(mask=mask, sizes=sizes, query_mask=mask, query_sizes=sizes)
    table = search(points, points, k, max_distance, metric, False, not loop, sides)
    return {
        "senders": padded(table["indices"][table["mask"]], n * k, n),
        "receivers": padded(np.nonzero(table["mask"])[0], n * k, n),
        "node_mask": present(unit_vectors(points) if metric == "cosine" else points, mask, sizes),
    }


def pairs_in_cloud(points, radius, cell):
    """Rows of (receiver, sender, *shift). The rows of `cell` that are not periodic are zero."""
    wide, dims, periodic = points.astype(float), points.shape[1], cell.any(1)
    duals = np.linalg.pinv(cell) * periodic
    reaches = np.floor(radius * np.linalg.norm(duals, axis=0) + 0.501).astype(int)
    images = np.array(list(itertools.product(*(range(-r, r + 1) for r in reaches))))
    for receiver, point in enumerate(wide):
        shifts = images - np.rint((wide - point) @ duals).astype(int)[:, None]
        offsets = sum(shifts[..., axis, None] * cell[axis] for axis in range(dims))
        vectors = ((wide - point)[:, None] + offsets).astype(points.dtype).reshape(-1, dims)
        near = np.sqrt(squared_distances(vectors, np.zeros(dims, points.dtype))) < radius
        senders, image = np.nonzero(near.reshape(len(points), -1))
        yield np.c_[np.full(len(senders), receiver), senders, shifts[senders, image]]


def radius_graph(points, radius, max_edges, cell=None, pbc=True, loop=False, mask=None, sizes=None):
    points, clouds = np.asarray(points), clouds_of(np.asarray(points), mask, sizes)
    n, dims = points.shape
    cells = np.where(np.asarray(pbc)[..., None], 0.0 if cell is None else np.asarray(cell), 0)
    cells = np.broadcast_to(cells, (len(clouds), dims, dims)).astype(float)
    edges = [np.zeros((0, 2 + dims), int)]
    for (_, ids), own in zip(clouds, cells, strict=True):
        for pairs in pairs_in_cloud(points[ids], np.asarray(radius, points.dtype), own):
            pairs = pairs[loop | (pairs[:, 0] != pairs[:, 1]) | pairs[:, 2:].any(1)]
            edges.append(np.c_[ids[pairs[:, :2]], pairs[:, 2:]])
    edges = np.concatenate(edges)
    kept = edges[:max_edges]
    result = {
        "graph.receivers": padded(kept[:, 0], max_edges, n),
        "graph.senders": padded(kept[:, 1], max_edges, n),
        "graph.node_mask": present(points, mask, sizes),
        "needed_edges": len(edges),
        "ok": len(edges) <= max_edges,
    }
    if cell is not None:
        result["shifts"] = np.pad(kept[:, 2:], ((0, max_edges - len(kept)), (0, 0)))
    return result


def edge_vectors(points, graph, cell, sizes):
    points, cell = np.asarray(points), np.asarray(cell)
    vectors = np.ones(graph["shifts"].shape, points.dtype)
    owners = np.repeat(np.arange(len(sizes)), sizes)
    for e in np.flatnonzero(graph["graph.senders"] < len(points)):
        sender, receiver = graph["graph.senders"][e], graph["graph.receivers"][e]
        vectors[e] = points[sender] - points[receiver] + graph["shifts"][e] @ cell[owners[receiver]]
    return vectors


def voxel_grid(points, size, max_clusters=None, mask=None, sizes=None):
    points = np.asarray(points)
    room = len(points) if max_clusters is None else max_clusters
    voxels = np.floor(points / np.asarray(size, points.dtype)).tolist()
    labels, numbers, members = np.full(len(points), room), {}, []
    for cloud, (_, ids) in enumerate(clouds_of(points, mask, sizes)):
        for i in ids:
            label = numbers.setdefault((cloud, *voxels[i]), len(numbers))
            labels[i] = min(label, room)
            if label == len(members):
                members.append(i)
    return {
        "labels": labels,
        "count": len(members),
        "members": padded(members[:room], room, len(points)),
        "ok": len(members) <= room,
    }
