"""Neighbor sampling."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple, get_args

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._adjacency import Adjacency, as_adjacency
from jaxgraph._arguments import ArrayLike, as_ids, as_weights, invalid, require_key, wrong_type
from jaxgraph._blocks import AnyBlock, Relation
from jaxgraph._eager import checked_once
from jaxgraph._row_indexes import (
    TemporalAdjacency,
    WeightedAdjacency,
    as_times,
    is_integral,
    require_table,
    require_thresholds,
)
from jaxgraph._sampling_kernel import Options, Source, id_type, sample_in_turn
from jaxgraph._sampling_plan import (
    Plan,
    Schema,
    as_fanouts,
    as_rooms,
    part_name,
    per_hop,
    plan_block,
)

OneAdjacency = Adjacency | TemporalAdjacency | WeightedAdjacency
AnyAdjacency = OneAdjacency | Mapping[Relation, OneAdjacency]
Capacity = int | Mapping[Any, int] | None
Strategy = Literal["random", "labor", "recent"]


@checked_once
def sample_neighbors(
    key: jax.Array,
    adjacency: AnyAdjacency,
    seeds: ArrayLike,
    fanout: int | Mapping[Relation, int],
    *,
    replace: bool = False,
    weights: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
    times: ArrayLike | None = None,
    strategy: Strategy = "random",
    disjoint: bool = False,
    sort: bool = False,
    max_nodes: Capacity = None,
    max_edges: Capacity = None,
    check: bool = True,
) -> AnyBlock:
    """Draws edges from each seed's row, and numbers the nodes that they reach.

    Args:
      key: a random key.
      adjacency: `graph.incoming()`, to sample the edges that bring messages to the seeds. For a
        heterogeneous graph, a dict of them by `(sender type, name, receiver type)`. Then `seeds`
        and `times` are dicts by node type, and `weights` and `exclude` dicts by relation; the
        fanout and the capacities may be dicts too.
      seeds: `[S]` node ids. They may repeat, and may be padding.
      fanout: a seed gets `min(degree, fanout)` edges, every subset being equally likely. A negative
        fanout takes all, and needs `max_edges`.
      replace: draws `fanout` edges independently instead, for each seed that has any.
      weights: one for each edge id; finite, and zero or more. Each draw is in proportion to weight
        among the edges left. Only the weights in the seeds' rows are read and checked. With an
        adjacency from `index_by_weight` instead, a draw does not read the whole row.
      exclude: edge ids, or padding. These edges, like those of weight zero, are never drawn and do
        not count towards the degree.
      times: `[S]`, or one for all seeds, with an adjacency from `index_by_time`. Only edges
        strictly before a seed's time are drawn for it, at every hop. It implies `disjoint`.
      strategy: "random" draws for each seed independently. "labor" gives each seed the same
        distribution, but shares the draws between seeds, so that they reach fewer nodes. "recent"
        takes the latest edges before `times`, newest first.
      disjoint: gives each seed its own copy of the nodes that it reaches, and fills in `owners`.
      sort: orders each seed's edges by (local id, edge id).
      max_nodes: by default `S + min(max_edges, the graph's nodes)`, which cannot overflow. In a
        disjoint sample the graph's nodes count once for each seed.
      max_edges: by default `S * fanout`, which cannot overflow.
      check: whether a bad id, weight or time, or too small a capacity, raises, or gives a false
        `ok`.

    Returns:
      A `Block`, or a `HeteroBlock` for a dict of adjacencies.
    """
    options = Options("sample_neighbors", replace, strategy, disjoint, sort, check)
    request = _Request.of(options, key, adjacency, seeds, weights, exclude, times)
    hops = as_fanouts(options.op, request.schema, fanout, many=False)
    return request.run([request.plan(hops, max_nodes, max_edges)])[0]


@checked_once
def sample_blocks(
    key: jax.Array,
    adjacency: AnyAdjacency,
    seeds: ArrayLike,
    fanouts: Sequence[int] | Mapping[Relation, Sequence[int]],
    *,
    replace: bool = False,
    weights: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
    times: ArrayLike | None = None,
    strategy: Strategy = "random",
    disjoint: bool = False,
    sort: bool = False,
    max_nodes: Sequence[Capacity] | None = None,
    max_edges: Sequence[Capacity] | None = None,
    check: bool = True,
) -> tuple[AnyBlock, ...]:
    """Samples a block for each layer of a model. Each hop resamples every node so far, as in DGL.

    The arguments are those of `sample_neighbors`, with one fanout and one capacity for each hop;
    the first is the hop next to the seeds.

    Returns:
      The blocks in the order that a model applies them, the seeds' block last. The seeds of each
      block are the nodes of the next, in the same slots. The first block's `ok` covers them all.
    """
    options = Options("sample_blocks", replace, strategy, disjoint, sort, check)
    request = _Request.of(options, key, adjacency, seeds, weights, exclude, times)
    hops = as_fanouts(options.op, request.schema, fanouts, many=True)
    node_rooms = per_hop(options.op, "max_nodes", max_nodes, len(hops))
    edge_rooms = per_hop(options.op, "max_edges", max_edges, len(hops))
    plans: list[Plan] = []
    for hop, nodes, edges in zip(hops, node_rooms, edge_rooms, strict=True):
        plans.append(request.plan((hop,), nodes, edges, after=plans[-1] if plans else None))
    return request.run(plans)


@checked_once
def sample_subgraph(
    key: jax.Array,
    adjacency: AnyAdjacency,
    seeds: ArrayLike,
    fanouts: Sequence[int] | Mapping[Relation, Sequence[int]],
    *,
    replace: bool = False,
    weights: ArrayLike | None = None,
    exclude: ArrayLike | None = None,
    times: ArrayLike | None = None,
    strategy: Strategy = "random",
    disjoint: bool = False,
    sort: bool = False,
    max_nodes: Capacity = None,
    max_edges: Capacity = None,
    check: bool = True,
) -> AnyBlock:
    """Samples several hops into one graph. Each node is expanded once, as in PyG's NeighborLoader.

    The arguments are those of `sample_neighbors`, with one fanout for each hop; the first is the
    hop next to the seeds. The capacities cover all hops, and their defaults cannot overflow.
    """
    options = Options("sample_subgraph", replace, strategy, disjoint, sort, check)
    request = _Request.of(options, key, adjacency, seeds, weights, exclude, times)
    hops = as_fanouts(options.op, request.schema, fanouts, many=True)
    return request.run([request.plan(hops, max_nodes, max_edges)])[0]


class _Request(NamedTuple):
    """The arguments that the samplers share, checked, and as lists by relation and by type."""

    options: Options
    key: Any
    schema: Schema
    sources: list[Source]
    seeds: list[Any]
    times: list[Any]

    @staticmethod
    def of(
        options: Options,
        key: Any,
        adjacency: Any,
        seeds: Any,
        weights: Any,
        exclude: Any,
        times: Any,
    ) -> "_Request":
        op = options.op
        require_key(op, key)
        schema, sources = _as_sources(op, adjacency, weights, exclude)
        if seeds is None:
            raise wrong_type(op, "seeds is None; pass node ids")
        seeds = [
            None if ids is None else as_ids(op, part_name("seeds", name), ids)
            for name, ids in zip(schema.types, schema.by_type(op, "seeds", seeds, 0), strict=True)
        ]
        _check_options(options, sources, timed=times is not None)
        if times is None:
            return _Request(options, key, schema, sources, seeds, [])
        times = _as_seed_times(op, schema, seeds, times)
        return _Request(options._replace(disjoint=True), key, schema, sources, seeds, times)

    def plan(self, hops: Any, max_nodes: Any, max_edges: Any, after: Plan | None = None) -> Plan:
        first = tuple([0 if ids is None else len(ids) for ids in self.seeds])
        return plan_block(
            self.options.op,
            self.schema,
            hops,
            *as_rooms(self.options.op, self.schema, max_nodes, max_edges),
            seeds=after.max_nodes if after else first,
            first_seeds=first,
            copies=sum(first) if self.options.disjoint else 1,
            dtype=id_type(self.sources),
        )

    def run(self, plans: list[Plan]) -> tuple[AnyBlock, ...]:
        arrays = self.key, self.sources, self.seeds, self.times
        return sample_in_turn(*arrays, schema=self.schema, plans=tuple(plans), options=self.options)


def _as_sources(op: str, adjacency: Any, weights: Any, exclude: Any) -> tuple[Schema, list[Source]]:
    if isinstance(adjacency, Mapping):
        if not adjacency or not all(isinstance(key, tuple) and len(key) == 3 for key in adjacency):
            raise invalid(
                op,
                f"adjacency has the keys {list(adjacency)}; it needs one or more of the form "
                "(sender type, name, receiver type)",
            )
        bare = {relation: _unwrap(op, adjacency[relation]) for relation in sorted(adjacency)}
        schema = Schema.of_many(op, {relation: s.adjacency for relation, s in bare.items()})
    else:
        bare = {None: _unwrap(op, adjacency)}
        schema = Schema.of_one(bare[None].adjacency)
    parts = schema.by_relation(op, "weights", weights), schema.by_relation(op, "exclude", exclude)
    sources = []
    for (relation, source), values, ids in zip(bare.items(), *parts, strict=True):
        if values is None:
            values = source.weights
        elif source.weights is not None:
            raise invalid(op, "the adjacency has its own weights; leave weights= out")
        values = as_weights(op, values, source.adjacency.max_edges, part_name("weights", relation))
        if ids is not None:
            ids = as_ids(op, part_name("exclude", relation), ids, ndim=None)
        sources.append(source._replace(weights=values, exclude=ids))
    return schema, sources


def _unwrap(op: str, given: Any) -> Source:
    if isinstance(given, TemporalAdjacency):
        require_table(op, as_adjacency(op, given.adjacency), given.times)
        return Source(given.adjacency, edge_times=given.times)
    if isinstance(given, WeightedAdjacency):
        require_thresholds(op, given)
        return Source(given.adjacency, given.weights, given.thresholds)
    return Source(as_adjacency(op, given))


def _check_options(options: Options, sources: list[Source], timed: bool) -> None:
    op, strategy = options.op, options.strategy
    if strategy not in get_args(Strategy):
        raise invalid(op, f"strategy is {strategy!r}; it must be one of {get_args(Strategy)}")
    temporal = any(source.edge_times is not None for source in sources)
    if timed and not temporal:
        raise invalid(op, "times needs the edges' times; pass index_by_time(adjacency, edge_times)")
    if temporal and not timed:
        raise invalid(op, "the adjacency is temporal; pass times=, or its .adjacency for all edges")
    if strategy != "random" and options.replace:
        raise invalid(op, f"strategy={strategy!r} never repeats an edge; leave replace= out")
    if strategy == "labor" and (timed or options.disjoint):
        raise invalid(
            op, "disjoint and temporal samples share no nodes; leave strategy='labor' out"
        )
    if strategy == "recent" and not timed:
        raise invalid(op, "strategy='recent' needs times=, and an adjacency from index_by_time")
    if strategy == "recent" and any(
        source.weights is not None and source.edge_times is not None for source in sources
    ):
        raise invalid(op, "strategy='recent' has no use for weights; use exclude= to skip edges")


def _as_seed_times(op: str, schema: Schema, seeds: list[Any], times: Any) -> list[Any]:
    arrays = []
    parts = schema.by_type(op, "times", times, 0, shared=True)
    for node_type, ids, part in zip(schema.types, seeds, parts, strict=True):
        if ids is None or not len(ids):
            continue
        name = part_name("times", node_type)
        if part is None:
            raise invalid(op, f"{name} is missing; give each seed a time")
        part = as_times(op, name, part)
        if part.shape not in ((), ids.shape):
            raise invalid(op, f"{name} has shape {part.shape}; give one for each seed: {ids.shape}")
        arrays.append(part if part.ndim else jnp.broadcast_to(part, ids.shape))
    if len({is_integral(array) for array in arrays}) > 1:
        raise wrong_type(op, "times mixes integers and floats; give every type the same kind")
    return arrays or [np.zeros(0, np.int32)]
