"""The static side of neighbor sampling: types, relations, fanouts and capacities."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from jaxgraph._adjacency import Adjacency, oriented
from jaxgraph._arguments import as_capacity, as_size, invalid, require_fit, wrong_type

Rooms = tuple[int | None, ...]


class Schema(NamedTuple):
    """A graph as relations, each of which leads from the rows of one node type to another.

    A graph that is not `typed` has one relation, and one type, or two if it is bipartite: those of
    its rows and of its neighbors. Its `types` and `relations` are None.
    """

    typed: bool
    types: tuple[Any, ...]
    relations: tuple[Any, ...]
    type_sizes: tuple[int, ...]
    row_types: tuple[int, ...]
    neighbor_types: tuple[int, ...]

    @staticmethod
    def of_one(adjacency: Adjacency) -> "Schema":
        sizes = (adjacency.num_rows, adjacency.num_neighbors)[: 1 + adjacency.bipartite]
        return Schema(False, (None,) * len(sizes), (None,), sizes, (0,), (len(sizes) - 1,))

    @staticmethod
    def of_many(op: str, adjacencies: Mapping[Any, Adjacency]) -> "Schema":
        sizes: dict[Any, int] = {}
        ends = []
        for relation, adjacency in adjacencies.items():
            neighbors, rows = oriented(adjacency, relation[0], relation[2])
            ends.append((rows, neighbors))
            for name, size in (rows, adjacency.num_rows), (neighbors, adjacency.num_neighbors):
                if sizes.setdefault(name, size) != size:
                    raise invalid(
                        op,
                        f"{name!r} has {size} node slots in {relation} and {sizes[name]} elsewhere;"
                        " build each relation with num_nodes=(senders, receivers)",
                    )
        types = tuple(sorted(sizes))
        rows, neighbors = (tuple(map(types.index, side)) for side in zip(*ends, strict=True))
        type_sizes = tuple(sizes[name] for name in types)
        return Schema(True, types, tuple(adjacencies), type_sizes, rows, neighbors)

    def by_type(self, op: str, name: str, value: Any, side: int, shared: bool = False) -> list[Any]:
        """An argument's part for each type. Without types, it all goes to type number `side`."""
        if self.typed:
            return _parts(op, name, value, self.types, "node type", shared)
        parts = [None] * len(self.types)
        parts[side] = _whole(op, name, value)
        return parts

    def by_relation(self, op: str, name: str, value: Any, shared: bool = False) -> list[Any]:
        """An argument's part for each relation. If it may be `shared`, one value serves all."""
        if self.typed:
            return _parts(op, name, value, self.relations, "relation", shared)
        return [_whole(op, name, value)]


class Plan(NamedTuple):
    """The hops and sizes of one block. A type is `tight` if its nodes might not fit."""

    fanouts: tuple[tuple[int, ...], ...]
    max_nodes: tuple[int, ...]
    max_edges: tuple[int, ...]
    tight: tuple[bool, ...]


def part_name(name: str, key: Any) -> str:
    return name if key is None else f"{name}[{key!r}]"


def as_fanouts(op: str, schema: Schema, fanouts: Any, many: bool) -> tuple[tuple[int, ...], ...]:
    """For each hop, the fanout of each relation. Unless there are `many` hops, there is one."""
    name = "fanouts" if many else "fanout"
    columns = []
    parts = schema.by_relation(op, name, fanouts, shared=True)
    for relation, part in zip(schema.relations, parts, strict=True):
        label = part_name(name, relation)
        if part is None and schema.typed:
            raise invalid(op, f"{label} is missing; give every relation a fanout, or 0 to skip it")
        if not many:
            columns.append([as_size(op, label, part, None)])
        elif _is_sequence(part) and len(part):
            columns.append([as_size(op, f"each of {label}", fanout, None) for fanout in part])
        else:
            raise wrong_type(op, f"{label} is {part!r}; give one for each hop, such as (15, 10)")
    if len({len(column) for column in columns}) > 1:
        raise invalid(op, "fanouts differ in length; give every relation one for each hop")
    if not schema.typed and len(schema.types) == 2 and len(columns[0]) > 1:
        raise invalid(op, "a bipartite adjacency allows one hop only: its neighbors have no rows")
    require_fit(op, "the fanout", max(map(max, columns)), "int32")
    return tuple(tuple(max(fanout, -1) for fanout in hop) for hop in zip(*columns, strict=True))


def per_hop(op: str, name: str, capacities: Any, hops: int) -> Any:
    if capacities is None:
        return [None] * hops
    if not _is_sequence(capacities) or len(capacities) != hops:
        raise invalid(op, f"{name} is {capacities!r}; give one for each of the {hops} fanouts")
    return capacities


def as_rooms(op: str, schema: Schema, max_nodes: Any, max_edges: Any) -> tuple[Rooms, Rooms]:
    """The capacities that are given, by type and by relation."""

    def rooms(name: str, keys: Any, parts: list[Any]) -> Rooms:
        pairs = zip(keys, parts, strict=True)
        return tuple([as_capacity(op, part_name(name, key), part) for key, part in pairs])

    nodes = schema.by_type(op, "max_nodes", max_nodes, -1, shared=True)
    edges = schema.by_relation(op, "max_edges", max_edges, shared=True)
    return rooms("max_nodes", schema.types, nodes), rooms("max_edges", schema.relations, edges)


@functools.lru_cache
def plan_block(
    op: str,
    schema: Schema,
    fanouts: tuple[tuple[int, ...], ...],
    max_nodes: Rooms,
    max_edges: Rooms,
    *,
    seeds: tuple[int, ...],
    first_seeds: tuple[int, ...],
    copies: int,
    dtype: Any,
) -> Plan:
    """Fills in the capacities that are not given.

    Each type has `seeds` slots, of which `first_seeds` are the caller's and may repeat a node.
    Beyond those, a node is listed at most `copies` times.
    """
    distinct = [size * copies for size in schema.type_sizes]
    edges = _edge_rooms(op, schema, fanouts, max_edges, seeds, distinct)
    for relation, room in zip(schema.relations, edges, strict=True):
        require_fit(op, part_name("max_edges", relation), room, dtype)
    nodes, tight = [], []
    for t, given in enumerate(max_nodes):
        name = part_name("max_nodes", schema.types[t])
        arriving = sum(n for n, to in zip(edges, schema.neighbor_types, strict=True) if to == t)
        enough = max(seeds[t], min(seeds[t] + arriving, first_seeds[t] + distinct[t]))
        room = enough if given is None else given
        if room < seeds[t]:
            raise invalid(op, f"{name} is {room}, but the seeds alone take {seeds[t]} slots")
        require_fit(op, name, room, dtype)
        nodes.append(room)
        tight.append(room < enough)
    return Plan(fanouts, tuple(nodes), tuple(edges), tuple(tight))


def _edge_rooms(
    op: str,
    schema: Schema,
    fanouts: tuple[tuple[int, ...], ...],
    given: Rooms,
    frontier: Sequence[int],
    distinct: Sequence[int],
) -> list[int]:
    names = [part_name("max_edges", relation) for relation in schema.relations]
    bounds = [0] * len(given)
    for hop in fanouts:
        found = [0] * len(frontier)
        for r, fanout in enumerate(hop):
            most = frontier[schema.row_types[r]] * fanout if fanout >= 0 else given[r]
            if most is None:
                raise invalid(op, f"a negative fanout takes every edge, so it needs {names[r]}")
            bounds[r] += most
            found[schema.neighbor_types[r]] += most
        frontier = list(map(min, found, distinct))
    return [bound if room is None else room for bound, room in zip(bounds, given, strict=True)]


def _is_sequence(value: Any) -> bool:
    return bool(getattr(value, "ndim", isinstance(value, Sequence)))


def _whole(op: str, name: str, value: Any) -> Any:
    if isinstance(value, dict):
        raise wrong_type(op, f"{name} is a dict, so adjacency must be a dict of relations too")
    return value


def _parts(op: str, name: str, value: Any, keys: Any, kind: str, shared: bool) -> list[Any]:
    if not isinstance(value, Mapping):
        if value is None or shared:
            return [value] * len(keys)
        raise wrong_type(op, f"adjacency is a dict, so {name} must be a dict by {kind}")
    for key in value:
        if key not in keys:
            raise invalid(op, f"{name} has the key {key!r}; each must be a {kind}: {list(keys)}")
    return [value.get(key) for key in keys]
