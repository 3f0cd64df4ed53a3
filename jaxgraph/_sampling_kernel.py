"""Calls the neighbor sampling kernel, once a block, and names its results."""

import functools
import itertools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxgraph._adjacency import Adjacency, edge_id_type, oriented, row_operands
from jaxgraph._arguments import key_words
from jaxgraph._blocks import AnyBlock, Block, HeteroBlock
from jaxgraph._graph import Graph
from jaxgraph._primitive import Kernel, Shape, Shapes
from jaxgraph._row_indexes import is_integral
from jaxgraph._sampling_plan import Plan, Schema, part_name
from jaxgraph._status import OK, all_ok


class Source(NamedTuple):
    """The arrays of one relation."""

    adjacency: Adjacency
    weights: Any = None
    thresholds: Any = None
    exclude: Any = None
    edge_times: Any = None


class Options(NamedTuple):
    op: str
    replace: bool
    strategy: str
    disjoint: bool
    sort: bool
    check: bool


def id_type(sources: list[Source]) -> Any:
    return max((source.adjacency.indices.dtype for source in sources), key=lambda t: t.itemsize)


@functools.partial(jax.jit, static_argnames=("schema", "plans", "options"))
def sample_in_turn(
    key: Any,
    sources: list[Source],
    seeds: list[Any],
    times: list[Any],
    *,
    schema: Schema,
    plans: tuple[Plan, ...],
    options: Options,
) -> tuple[AnyBlock, ...]:
    """Samples a block for each plan, from the nodes of the one before. Returns the last first.

    `seeds` has an array or None for each type, and `times` an array for each that has seeds.
    """
    operands, attributes = _relation_operands(sources)
    seeds = [np.zeros(0, np.int32) if ids is None else ids for ids in seeds]
    ends = list(itertools.accumulate(map(len, seeds), initial=0))
    operands.update(
        _numbered("seeds", seeds),
        key=key_words(options.op, key),
        times=jnp.concatenate(times) if times else None,
        status=all_ok(*(source.adjacency.status for source in sources)),
    )
    if options.disjoint:
        owners = [jnp.arange(*bounds, dtype=np.int32) for bounds in itertools.pairwise(ends)]
        operands.update(_numbered("owners", owners))
    if schema.typed:
        attributes.update(_argument_names(schema))
    blocks = []
    for hop, plan in enumerate(plans):
        out = _sample(
            operands=operands,
            hop=hop,
            typed=schema.typed,
            type_sizes=schema.type_sizes,
            row_types=schema.row_types,
            neighbor_types=schema.neighbor_types,
            num_owners=ends[-1],
            integral_times=is_integral(operands["times"]),
            **options._asdict(),
            fanouts=sum(plan.fanouts, ()),
            max_nodes=plan.max_nodes,
            max_edges=plan.max_edges,
            tight=plan.tight,
            **attributes,
        )
        blocks.append((_hetero_block if schema.typed else _block)(schema, sources, out))
        # The next hop learns from these how many slots are taken.
        operands.update(status=out["status"], needed=out.get("needed"))
        for t in range(len(seeds)):
            operands[_nth("seeds", t)] = out[_nth("node_ids", t)]
            operands[_nth("owners", t)] = out.get(_nth("owners", t))
    return tuple(reversed(blocks))


def _nth(name: str, index: int) -> str:
    return f"{name}_{index}" if index else name


def _numbered(name: str, values: Any) -> dict[str, Any]:
    return {_nth(name, index): value for index, value in enumerate(values)}


def _relation_operands(sources: list[Source]) -> tuple[dict[str, Any], dict[str, Any]]:
    operands: dict[str, Any] = {}
    attributes: dict[str, Any] = dict(
        sorted=tuple(source.adjacency.sorted for source in sources),
        integral=tuple(is_integral(source.edge_times) for source in sources),
        edge_id_types=" ".join(edge_id_type(source.adjacency).name for source in sources),
    )
    for r, source in enumerate(sources):
        arrays, sizes = row_operands(source.adjacency)
        arrays.update(source._asdict(), adjacency=None, status=None)
        arrays["indices"] = source.adjacency.indices.astype(id_type(sources))
        operands.update({_nth(name, r): array for name, array in arrays.items()})
        attributes.update({_nth(name, r): size for name, size in sizes.items()})
    return operands, attributes


def _argument_names(schema: Schema) -> dict[str, str]:
    names: dict[str, str] = {}
    for argument in "seeds", "max_nodes", "weights", "exclude", "max_edges":
        keys = schema.types if argument in ("seeds", "max_nodes") else schema.relations
        names.update(_numbered(f"{argument}_name", (part_name(argument, key) for key in keys)))
    return names


def _graph(schema: Schema, adjacency: Adjacency, r: int, out: dict[str, Any], status: Any) -> Graph:
    sides = schema.neighbor_types[r], schema.row_types[r]
    masks = oriented(adjacency, *(out[_nth("node_mask", t)] for t in sides))
    ends = oriented(adjacency, out[_nth("neighbors", r)], out[_nth("seed_slots", r)])
    return Graph(*ends, masks[0] if sides[0] == sides[1] else masks, status)


def _block(schema: Schema, sources: list[Source], out: dict[str, Any]) -> Block:
    listed = schema.neighbor_types[0]
    return Block(
        _graph(schema, sources[0].adjacency, 0, out, out["status"]),
        out[_nth("node_ids", listed)],
        out["edge_ids"],
        out["seed_mask"],
        out.get("indptr"),
        out.get(_nth("owners", listed)),
        sources[0].adjacency.direction,
    )


def _hetero_block(schema: Schema, sources: list[Source], out: dict[str, Any]) -> HeteroBlock:
    def keyed(name: str, keys: Any) -> Any:
        return {key: out[_nth(name, i)] for i, key in enumerate(keys)} if name in out else None

    needed, graphs = out["needed"], {}
    for r, relation in enumerate(schema.relations):
        needs = needed[schema.neighbor_types[r]], needed[len(schema.types) + r]
        status = jnp.stack([out["status"][OK], *needs])
        graphs[relation] = _graph(schema, sources[r].adjacency, r, out, status)
    return HeteroBlock(
        graph=graphs,
        needed_nodes={name: needed[t] for t, name in enumerate(schema.types)},
        status=out["status"],
        **{name: keyed(name, schema.relations) for name in ("edge_ids", "indptr")},
        **{n: keyed(n, schema.types) for n in ("node_ids", "node_mask", "seed_mask", "owners")},
    )


@Kernel
def _sample(
    operands: Shapes,
    *,
    typed: bool,
    disjoint: bool,
    row_types: tuple[int, ...],
    fanouts: tuple[int, ...],
    max_nodes: tuple[int, ...],
    max_edges: tuple[int, ...],
    edge_id_types: str,
    **_: Any,
) -> Shapes:
    dtype, shapes = operands["indices"].dtype, {}
    seeds = [operands[_nth("seeds", t)].shape[0] for t in range(len(max_nodes))]
    for t, room in enumerate(max_nodes):
        shapes[_nth("node_ids", t)] = Shape((room,), dtype)
        shapes[_nth("node_mask", t)] = Shape((room,), bool)
        shapes[_nth("seed_mask", t)] = Shape((seeds[t],), bool)
        if disjoint:
            shapes[_nth("owners", t)] = Shape((room,), dtype)
    for r, (room, edge_ids) in enumerate(zip(max_edges, edge_id_types.split(), strict=True)):
        shapes[_nth("neighbors", r)] = shapes[_nth("seed_slots", r)] = Shape((room,), dtype)
        shapes[_nth("edge_ids", r)] = Shape((room,), edge_ids)
        if len(fanouts) == len(max_edges):
            shapes[_nth("indptr", r)] = Shape((seeds[row_types[r]] + 1,), dtype)
    if typed:
        shapes["needed"] = Shape((len(max_nodes) + len(max_edges),), np.int32)
    return shapes
