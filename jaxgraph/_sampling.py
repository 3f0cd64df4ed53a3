"""Neighbor sampling."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax

from jaxgraph._adjacency import Adjacency, as_adjacency, edge_id_type, oriented, row_operands
from jaxgraph._arguments import (
    ArrayLike,
    as_capacity,
    as_ids,
    as_size,
    invalid,
    key_words,
    require_fit,
    wrong_type,
)
from jaxgraph._graph import Graph
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._results import Subgraph
from jaxgraph._status import pytree, static


@pytree
class Block(Subgraph):
    """Sampled edges, over local ids, grouped by seed.

    `node_ids[:num_seeds]` is the seeds, slot for slot; new nodes follow in order of first
    appearance. From a bipartite adjacency, `graph` is bipartite between the slots of `node_ids`,
    which lists the neighbors alone, and those of the seeds.

    Attributes:
      seed_mask: `[num_seeds]`, true where the slot holds a seed.
      indptr: `[num_seeds + 1]`, where each seed's edges begin. None after several hops.
      direction: that of the adjacency: "in" if the seeds are receivers, "out" if they are senders.
    """

    seed_mask: jax.Array
    indptr: jax.Array | None
    direction: str = static(default="in")

    @property
    def num_seeds(self) -> int:
        return self.seed_mask.shape[-1]


def sample_neighbors(
    key: jax.Array,
    adjacency: Adjacency,
    seeds: ArrayLike,
    fanout: int,
    *,
    replace: bool = False,
    sort: bool = False,
    max_nodes: int | None = None,
    max_edges: int | None = None,
    check: bool = True,
) -> Block:
    """Draws edges from each seed's row, and numbers the nodes that they reach.

    Args:
      key: a random key.
      adjacency: `graph.incoming()`, to sample the edges that bring messages to the seeds.
      seeds: `[S]` node ids. They may repeat, and may be padding.
      fanout: a seed gets `min(degree, fanout)` edges, every subset being equally likely. A negative
        fanout takes all, and needs `max_edges`.
      replace: draws `fanout` edges independently instead, for each seed that has any.
      sort: orders each seed's edges by (local id, edge id).
      max_nodes: by default `S + min(max_edges, the graph's nodes)`, which cannot overflow.
      max_edges: by default `S * fanout`, which cannot overflow.
      check: whether a bad seed or too small a capacity raises, or gives a false `ok`.
    """
    op = "sample_neighbors"
    adjacency, seeds = as_adjacency(op, adjacency), as_ids(op, "seeds", seeds)
    fanouts = (as_size(op, "fanout", fanout, None),)
    plan = _plan(op, adjacency, len(seeds), fanouts, max_nodes, max_edges)
    options = _Options(op, replace, sort, check)
    return _sample_in_turn(key, adjacency, seeds, plans=(plan,), options=options)[0]


def sample_blocks(
    key: jax.Array,
    adjacency: Adjacency,
    seeds: ArrayLike,
    fanouts: Sequence[int],
    *,
    replace: bool = False,
    sort: bool = False,
    max_nodes: Sequence[int | None] | None = None,
    max_edges: Sequence[int | None] | None = None,
    check: bool = True,
) -> tuple[Block, ...]:
    """Samples a block for each layer of a model. Each hop resamples every node so far, as in DGL.

    The arguments are those of `sample_neighbors`, with one fanout and one capacity for each hop;
    the first is the hop next to the seeds.

    Returns:
      The blocks in the order that a model applies them, the seeds' block last. The seeds of each
      block are the nodes of the next, in the same slots. The first block's `ok` covers them all.
    """
    op = "sample_blocks"
    adjacency, seeds = as_adjacency(op, adjacency), as_ids(op, "seeds", seeds)
    fanouts = _as_fanouts(op, adjacency, fanouts)
    node_rooms = _per_hop(op, "max_nodes", max_nodes, len(fanouts))
    edge_rooms = _per_hop(op, "max_edges", max_edges, len(fanouts))
    plans: list[_Plan] = []
    for fanout, nodes, edges in zip(fanouts, node_rooms, edge_rooms, strict=True):
        slots = plans[-1].max_nodes if plans else len(seeds)
        plans.append(_plan(op, adjacency, slots, (fanout,), nodes, edges, first_seeds=len(seeds)))
    options = _Options(op, replace, sort, check)
    return _sample_in_turn(key, adjacency, seeds, plans=tuple(plans), options=options)


def sample_subgraph(
    key: jax.Array,
    adjacency: Adjacency,
    seeds: ArrayLike,
    fanouts: Sequence[int],
    *,
    replace: bool = False,
    sort: bool = False,
    max_nodes: int | None = None,
    max_edges: int | None = None,
    check: bool = True,
) -> Block:
    """Samples several hops into one graph. Each node is expanded once, as in PyG's NeighborLoader.

    The arguments are those of `sample_neighbors`, with one fanout for each hop; the first is the
    hop next to the seeds. The capacities cover all hops, and their defaults cannot overflow.
    """
    op = "sample_subgraph"
    adjacency, seeds = as_adjacency(op, adjacency), as_ids(op, "seeds", seeds)
    plan = _plan(
        op, adjacency, len(seeds), _as_fanouts(op, adjacency, fanouts), max_nodes, max_edges
    )
    options = _Options(op, replace, sort, check)
    return _sample_in_turn(key, adjacency, seeds, plans=(plan,), options=options)[0]


class _Options(NamedTuple):
    op: str
    replace: bool
    sort: bool
    check: bool


class _Plan(NamedTuple):
    """The hops and sizes of one block. It is `tight` if its nodes might not fit."""

    fanouts: tuple[int, ...]
    max_nodes: int
    max_edges: int
    tight: bool


def _as_fanouts(op: str, adjacency: Adjacency, fanouts: Any) -> tuple[int, ...]:
    if not getattr(fanouts, "ndim", isinstance(fanouts, Sequence)) or not len(fanouts):
        raise wrong_type(op, f"fanouts is {fanouts!r}; give one for each hop, such as (15, 10)")
    if adjacency.bipartite and len(fanouts) > 1:
        raise invalid(op, "a bipartite adjacency allows one hop only: its neighbors have no rows")
    return tuple(as_size(op, "each of fanouts", fanout, None) for fanout in fanouts)


def _per_hop(op: str, name: str, capacities: Any, hops: int) -> Any:
    if capacities is None:
        return [None] * hops
    if not getattr(capacities, "ndim", isinstance(capacities, Sequence)) or len(capacities) != hops:
        raise invalid(op, f"{name} is {capacities!r}; give one for each of the {hops} fanouts")
    return capacities


def _plan(
    op: str,
    adjacency: Adjacency,
    seeds: int,
    fanouts: tuple[int, ...],
    max_nodes: Any = None,
    max_edges: Any = None,
    first_seeds: int | None = None,
) -> _Plan:
    nodes = adjacency.num_neighbors
    max_nodes = as_capacity(op, "max_nodes", max_nodes)
    max_edges = as_capacity(op, "max_edges", max_edges)
    if max_edges is None:
        if min(fanouts) < 0:
            raise invalid(op, "a negative fanout takes every edge, so it needs max_edges")
        max_edges, frontier = 0, seeds
        for fanout in fanouts:
            max_edges += frontier * fanout
            frontier = min(frontier * fanout, nodes)
    if adjacency.bipartite:
        listed, enough = 0, min(max_edges, nodes)
    else:
        spare = seeds if first_seeds is None else first_seeds
        listed, enough = seeds, max(seeds, min(seeds + max_edges, spare + nodes))
    if max_nodes is None:
        max_nodes = enough
    if max_nodes < listed:
        raise invalid(op, f"max_nodes is {max_nodes}, but the seeds alone take {listed} slots")
    require_fit(op, "max_edges", max_edges, adjacency.indices.dtype)
    require_fit(op, "max_nodes", max_nodes, adjacency.indices.dtype)
    require_fit(op, "the fanout", max(fanouts), "int32")
    return _Plan(tuple(max(f, -1) for f in fanouts), max_nodes, max_edges, max_nodes < enough)


@functools.partial(jax.jit, static_argnames=("plans", "options"))
def _sample_in_turn(
    key: Any, adjacency: Adjacency, seeds: Any, *, plans: tuple[_Plan, ...], options: _Options
) -> tuple[Block, ...]:
    if key is None:
        raise wrong_type(options.op, "key is None; pass jax.random.key(seed)")
    blocks = []
    for hop, plan in enumerate(plans):
        operands, sizes = row_operands(adjacency)
        out = _sample(
            operands=dict(operands, key=key_words(options.op, key), seeds=seeds),
            hop=hop,
            bipartite=adjacency.bipartite,
            edge_id_type=edge_id_type(adjacency).name,
            **options._asdict(),
            **plan._asdict(),
            **sizes,
        )
        node_mask = out["node_mask"]
        if adjacency.bipartite:
            node_mask = oriented(adjacency, node_mask, out["seed_mask"])
        graph = Graph(
            *oriented(adjacency, out["neighbors"], out["owners"]), node_mask, out["status"]
        )
        seeds = out["node_ids"]
        arrays = graph, seeds, out["edge_ids"], out["seed_mask"], out.get("indptr")
        blocks.append(Block(*arrays, adjacency.direction))
        # The next hop learns from this status how many slots are taken.
        adjacency = dataclasses.replace(adjacency, status=out["status"])
    return tuple(reversed(blocks))


@Kernel
def _sample(
    operands: Shapes,
    *,
    fanouts: tuple[int, ...],
    max_nodes: int,
    max_edges: int,
    edge_id_type: str,
    **_: Any,
) -> Shapes:
    dtype, (seeds,) = operands["indices"].dtype, operands["seeds"].shape
    shapes = dict(
        node_ids=Shape((max_nodes,), dtype),
        node_mask=Shape((max_nodes,), bool),
        neighbors=Shape((max_edges,), dtype),
        owners=Shape((max_edges,), dtype),
        edge_ids=Shape((max_edges,), edge_id_type),
        seed_mask=Shape((seeds,), bool),
    )
    if len(fanouts) == 1:
        shapes["indptr"] = Shape((seeds + 1,), dtype)
    return shapes
