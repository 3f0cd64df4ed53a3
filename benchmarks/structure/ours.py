from collections.abc import Callable
from typing import Any

import jax
import numpy as np
from inputs import Calls
from numpy.testing import assert_array_equal
from ours_tools import build, fixed

import jaxgraph as jg


def equals(expected: np.ndarray) -> Callable[[Any], None]:
    return lambda result: assert_array_equal(result, expected)


def has_ends(senders: np.ndarray, receivers: np.ndarray) -> Callable[[jg.Graph], None]:
    def verify(graph: jg.Graph) -> None:
        assert_array_equal(graph.senders[graph.edge_mask], senders)
        assert_array_equal(graph.receivers[graph.edge_mask], receivers)

    return verify


def keeps(ids: np.ndarray, edges: dict[str, Any], ordered: bool = True) -> Callable[[Any], None]:
    """Checks that a Subgraph holds these edges, between the right nodes."""

    def verify(part: jg.Subgraph) -> None:
        real = part.graph.edge_mask
        found = part.edge_ids[real]
        assert_array_equal(found if ordered else np.sort(found), ids)
        for side in "senders", "receivers":
            assert_array_equal(part.node_ids[getattr(part.graph, side)[real]], edges[side][found])

    return verify


def keys(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> np.ndarray:
    return senders.astype(np.int64) * num_nodes + receivers


def remove_edges(edge_ids: np.ndarray, **edges: Any) -> Calls:
    rest = np.delete(np.arange(len(edges["senders"])), edge_ids)
    return fixed(jg.remove_edges, keeps(rest, edges), build(**edges), edge_ids)


def subgraph(node_ids: np.ndarray, **edges: Any) -> Calls:
    inside = np.isin(edges["senders"], node_ids) & np.isin(edges["receivers"], node_ids)
    room = len(inside) // 50  # Twice what a tenth of the nodes is expected to keep.
    verify = keeps(np.flatnonzero(inside), edges, ordered=False)
    index = build(**edges).incoming()
    return fixed(lambda a, ids: jg.subgraph(a, ids, max_edges=room), verify, index, node_ids)


def has_edges(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    verify = equals(np.isin(keys(first, second, edges["num_nodes"]), keys(**edges)))
    return fixed(jg.has_edges, verify, build(**edges).incoming(), first, second)


def edge_ids(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    distinct, lowest = np.unique(keys(**edges), return_index=True)
    verify = equals(lowest[np.searchsorted(distinct, keys(first, second, edges["num_nodes"]))])
    return fixed(jg.edge_ids, verify, build(**edges).incoming(), first, second)


def has_nodes(node_ids: np.ndarray, **edges: Any) -> Calls:
    return fixed(jg.has_nodes, equals(node_ids >= 0), build(**edges), node_ids)


def in_degrees(node_ids: np.ndarray, **edges: Any) -> Calls:
    verify = equals(np.bincount(edges["receivers"], minlength=edges["num_nodes"])[node_ids])
    return fixed(jg.in_degrees, verify, build(**edges).incoming(), node_ids)


def out_degrees(node_ids: np.ndarray, **edges: Any) -> Calls:
    verify = equals(np.bincount(edges["senders"], minlength=edges["num_nodes"])[node_ids])
    return fixed(jg.out_degrees, verify, build(**edges).outgoing(), node_ids)


def incident(op: Any, index: Any, side: str, node_ids: np.ndarray, edges: Any) -> Calls:
    ids = np.flatnonzero(np.isin(edges[side], node_ids))
    verify, room = keeps(ids, edges, ordered=False), len(ids) * 5 // 4
    return fixed(lambda a, v: op(a, v, max_edges=room), verify, index(build(**edges)), node_ids)


def in_edges(node_ids: np.ndarray, **edges: Any) -> Calls:
    return incident(jg.in_edges, jg.Graph.incoming, "receivers", node_ids, edges)


def out_edges(node_ids: np.ndarray, **edges: Any) -> Calls:
    return incident(jg.out_edges, jg.Graph.outgoing, "senders", node_ids, edges)


def near(op: Any, index: Any, node_ids: np.ndarray, radius: int, edges: Any) -> Calls:
    reached = node_ids[:0]
    for _ in range(radius):  # The graph is symmetric.
        reached = np.unique(edges["receivers"][np.isin(edges["senders"], np.r_[reached, node_ids])])

    def verify(found: jg.Selection) -> None:
        assert_array_equal(found.indices[: found.count], reached)

    return fixed(lambda a, v: op(a, v, radius=radius), verify, index(build(**edges)), node_ids)


def predecessors(node_ids: np.ndarray, radius: int, **edges: Any) -> Calls:
    return near(jg.predecessors, jg.Graph.incoming, node_ids, radius, edges)


def successors(node_ids: np.ndarray, radius: int, **edges: Any) -> Calls:
    return near(jg.successors, jg.Graph.outgoing, node_ids, radius, edges)


def sort_edges(**edges: Any) -> Calls:
    order = np.argsort(keys(**edges), kind="stable")
    return fixed(jg.sort_edges, keeps(order, edges), build(**edges))


def unique(senders: np.ndarray, num_nodes: int, **_: Any) -> Calls:
    def verify(result: tuple[jg.Selection, np.ndarray]) -> None:
        distinct, inverse = result
        firsts = np.sort(np.unique(senders, return_index=True)[1])
        assert_array_equal(distinct.indices[: distinct.count], senders[firsts])
        assert_array_equal(distinct.indices[inverse], senders)

    return fixed(lambda ids: jg.unique(ids, num_nodes), verify, senders)


def add_nodes(senders: np.ndarray, receivers: np.ndarray, num_nodes: int, spare: int) -> Calls:
    """Not jitted, like `reverse`. With no `spare` node slots, the padding id changes."""
    graph = jg.Graph.from_edges(senders, receivers, num_nodes, max_nodes=num_nodes + spare)
    grown = jg.add_nodes(graph, 1000, max_nodes=num_nodes + 1000)
    assert grown.num_nodes == num_nodes + 1000
    has_ends(senders, receivers)(grown)
    room = grown.max_nodes
    yield "jaxgraph", lambda i: jax.block_until_ready(jg.add_nodes(graph, 1000, max_nodes=room))


def add_edges(first: np.ndarray, second: np.ndarray, **edges: Any) -> Calls:
    verify = has_ends(np.r_[edges["senders"], first], np.r_[edges["receivers"], second])
    return fixed(jg.add_edges, verify, build(**edges), first, second)


def add_self_loops(**edges: Any) -> Calls:
    nodes = np.arange(edges["num_nodes"])
    verify = has_ends(np.r_[edges["senders"], nodes], np.r_[edges["receivers"], nodes])
    return fixed(jg.add_self_loops, verify, build(**edges))


def remove_self_loops(**edges: Any) -> Calls:
    verify = keeps(np.flatnonzero(edges["senders"] != edges["receivers"]), edges)
    return fixed(jg.remove_self_loops, verify, build(**edges))


def remove_nodes(node_ids: np.ndarray, **edges: Any) -> Calls:
    gone = np.isin(edges["senders"], node_ids) | np.isin(edges["receivers"], node_ids)
    return fixed(jg.remove_nodes, keeps(np.flatnonzero(~gone), edges), build(**edges), node_ids)


def edge_subgraph(edge_ids: np.ndarray, **edges: Any) -> Calls:
    return fixed(jg.edge_subgraph, keeps(edge_ids, edges), build(**edges), edge_ids)


def reverse(**edges: Any) -> Calls:
    """Not jitted: it only swaps two arrays, which XLA would have to copy to return them."""
    graph = build(**edges)
    has_ends(edges["receivers"], edges["senders"])(jg.reverse(graph))
    yield "jaxgraph", lambda i: jax.block_until_ready(jg.reverse(graph))


def to_bidirected(**edges: Any) -> Calls:
    verify = has_ends(*np.divmod(np.unique(keys(**edges)), edges["num_nodes"]))
    return fixed(jg.to_bidirected, lambda merged: verify(merged.graph), build(**edges))


def merge(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> Calls:
    verify = has_ends(np.r_[senders, senders + num_nodes], np.r_[receivers, receivers + num_nodes])
    return fixed(jg.merge, verify, [build(senders, receivers, num_nodes) for _ in range(2)])
