import functools
from typing import Any

import jax
import numpy as np
from inputs import Calls
from ours_tools import build, seeded

import jaxgraph as jg


def walk(seeds: np.ndarray, length: int, p: float, q: float, **edges: Any) -> Calls:
    def op(key: Any, batch: Any, adjacency: jg.Adjacency) -> Any:
        return jg.random_walk(key, adjacency, batch, length, p=p, q=q)

    def verify(walks: jg.Walks) -> None:
        """Each step follows its edge. The graph is symmetric, so only isolated starts stop."""
        taken = np.asarray(walks.mask)[:, 1:]
        edge_ids = walks.edge_ids[taken]
        np.testing.assert_array_equal(walks.nodes[:, 0], seeds[0])
        np.testing.assert_array_equal(walks.nodes[:, :-1][taken], edges["senders"][edge_ids])
        np.testing.assert_array_equal(walks.nodes[:, 1:][taken], edges["receivers"][edge_ids])
        degrees = np.bincount(edges["senders"], minlength=edges["num_nodes"])[seeds[0]]
        np.testing.assert_array_equal(walks.count, np.where(degrees, length + 1, 1))

    adjacency = build(**edges).outgoing()
    whole = jax.tree.map(np.array, op(jax.random.key(0), seeds[0], adjacency))
    verify(whole)
    # Only the nodes are timed, since not every peer returns edge ids.
    same = functools.partial(np.testing.assert_array_equal, whole.nodes)
    return seeded(lambda *args: op(*args).nodes, same, seeds, adjacency)
