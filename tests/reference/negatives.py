import itertools

import numpy as np

from reference.graphs import padded, rows_of
from reference.random import Random


def guesses(random, pool, allowed, patience):
    """Allowed draws from the pool, until `patience` in a row have missed."""
    misses = 0
    for draw in itertools.count():
        node = pool[random.below(draw, len(pool))]
        misses = 0 if allowed(node) else misses + 1
        if not misses:
            yield node
        if misses == patience:
            return


def sample_negatives(key, adjacency, nodes, k):
    rows, random, mask = rows_of(adjacency), Random.from_key(key), adjacency.node_mask
    if adjacency.bipartite:
        mask = mask[0 if adjacency.direction == "in" else 1]
    mask, present, results = np.asarray(mask), np.flatnonzero(mask).tolist(), []
    for i, node in enumerate(np.asarray(nodes).tolist()):
        drawn = []
        if node < len(rows) and present:
            banned = {other for other, _ in rows[node]} | (set() if adjacency.bipartite else {node})

            def allowed(other, banned=banned):
                return mask[other] and other not in banned

            for method, pool in enumerate([range(len(mask)), present]):
                if 2 * (len(rows[node]) + 1) > len(pool):
                    continue
                more = guesses(random.fork(method).fork(i), pool, allowed, None if method else 32)
                drawn += itertools.islice(more, k - len(drawn))
            if len(drawn) < k and (free := list(filter(allowed, present))):
                last = random.fork(2).fork(i)
                drawn += [free[last.below(j, len(free))] for j in range(len(drawn), k)]
        results.append(drawn)
    indices = [padded(drawn, k, len(mask)) for drawn in results]
    return {"indices": indices, "count": list(map(len, results)), "ok": True}
