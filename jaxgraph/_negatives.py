"""Negative sampling, for link prediction."""

import functools
from typing import Any

import jax

from jaxgraph._adjacency import Adjacency, as_adjacency, row_operands
from jaxgraph._arguments import (
    ArrayLike,
    as_ids,
    as_size,
    key_words,
    require_fit,
    require_key,
)
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Selection


def sample_negatives(
    key: jax.Array, adjacency: Adjacency, nodes: ArrayLike, k: int, *, check: bool = True
) -> Selection:
    """Draws, for each node, `k` nodes that are not in its row.

    The draws are uniform and independent, so they may repeat. None is an absent node or the node
    itself; in a bipartite graph they come from the other side.

    Args:
      key: a random key.
      adjacency: `graph.outgoing()` to draw false receivers, or `incoming()` for false senders.
      nodes: `[S]` node ids. They may repeat, and may be padding.
      k: the number of draws for each.
      check: whether a bad id raises, or counts as padding and gives a false `ok`.

    Returns:
      `indices` of shape `[S, k]`. The `count` is `k`, or 0 for padding and for a node that is
      joined to every other.
    """
    op = "sample_negatives"
    adjacency, nodes, k = (
        as_adjacency(op, adjacency),
        as_ids(op, "nodes", nodes),
        as_size(op, "k", k),
    )
    require_key(op, key)
    require_fit(op, "k", k, adjacency.indices.dtype)
    return _negatives(key, adjacency, nodes, k=k, check=check)


@functools.partial(jax.jit, static_argnames=("k", "check"))
def _negatives(key: Any, adjacency: Adjacency, nodes: Any, *, k: int, check: bool) -> Selection:
    op = "sample_negatives"
    operands, sizes = row_operands(adjacency)
    present = jax.tree.leaves(adjacency.node_mask)[0 if adjacency.direction == "in" else -1]
    out = _sample_negatives(
        op,
        dict(operands, key=key_words(op, key), nodes=nodes, node_mask=present),
        k=k,
        sorted=adjacency.sorted,
        square=not adjacency.bipartite,
        check=check,
        **sizes,
    )
    return Selection(out["indices"], out["count"], out["status"])


@Kernel
def _sample_negatives(operands: Shapes, *, k: int, **_: Any) -> Shapes:
    dtype, (nodes,) = operands["indices"].dtype, operands["nodes"].shape
    return dict(indices=Shape((nodes, k), dtype), count=Shape((nodes,), dtype))
