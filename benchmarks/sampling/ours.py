from typing import Any

import numpy as np
from inputs import Calls, Inputs
from ours_tools import build, seeded

import jaxgraph as jg


def verify_block(block: jg.Block, fanout: int, edges: Inputs) -> None:
    """The edges are real and distinct, and each seed has as many as it should."""
    real, ids = block.graph.edge_mask, block.node_ids
    edge_ids = block.edge_ids[real]
    np.testing.assert_array_equal(ids[block.graph.senders[real]], edges["senders"][edge_ids])
    np.testing.assert_array_equal(ids[block.graph.receivers[real]], edges["receivers"][edge_ids])
    assert len(np.unique(edge_ids)) == len(edge_ids)
    assert len(np.unique(ids[block.graph.node_mask])) == block.graph.num_nodes
    degrees = np.bincount(edges["receivers"], minlength=edges["num_nodes"] + 1)
    counts = np.bincount(block.graph.receivers[real], minlength=block.num_seeds)
    wanted = np.minimum(degrees[ids[: block.num_seeds]], fanout) * block.seed_mask
    np.testing.assert_array_equal(counts[: block.num_seeds], wanted)


def blocks(
    seeds: np.ndarray,
    fanouts: tuple[int, ...],
    weights: np.ndarray | None = None,
    strategy: str = "random",
    **edges: Any,
) -> Calls:
    def op(key: Any, batch: Any, adjacency: jg.Adjacency, weights: Any) -> Any:
        return jg.sample_blocks(key, adjacency, batch, fanouts, weights=weights, strategy=strategy)

    def verify(result: tuple[jg.Block, ...]) -> None:
        for block, fanout in zip(result[::-1], fanouts, strict=True):
            verify_block(block, fanout, edges)

    return seeded(op, verify, seeds, build(**edges).incoming(), weights)


def labor(**inputs: Any) -> Calls:
    return blocks(strategy="labor", **inputs)


def khop(seeds: np.ndarray, fanouts: tuple[int, ...], **edges: Any) -> Calls:
    def op(key: Any, batch: Any, adjacency: jg.Adjacency) -> Any:
        return jg.sample_subgraph(key, adjacency, batch, fanouts)

    def verify(block: jg.Block) -> None:
        verify_block(block, fanouts[0], edges)

    return seeded(op, verify, seeds, build(**edges).incoming())


def temporal(
    seeds: np.ndarray,
    fanouts: tuple[int, ...],
    edge_times: np.ndarray,
    node_times: np.ndarray,
    recent: bool,
    **edges: Any,
) -> Calls:
    def op(key: Any, batch: Any, index: jg.TemporalAdjacency, times: Any) -> Any:
        strategy = "recent" if recent else "random"
        return jg.sample_subgraph(key, index, batch, fanouts, times=times[batch], strategy=strategy)

    def verify(block: jg.Block) -> None:
        real, limits = block.graph.edge_mask, node_times[seeds[0]]
        senders, receivers = block.graph.senders[real], block.graph.receivers[real]
        edge_ids = block.edge_ids[real]
        np.testing.assert_array_equal(block.node_ids[senders], edges["senders"][edge_ids])
        np.testing.assert_array_equal(block.node_ids[receivers], edges["receivers"][edge_ids])
        np.testing.assert_array_equal(block.owners[senders], block.owners[receivers])
        assert (edge_times[edge_ids] < limits[block.owners[receivers]]).all()
        early = edges["receivers"][edge_times < node_times[edges["receivers"]]]
        degrees = np.bincount(early, minlength=edges["num_nodes"])[seeds[0]]
        counts = np.bincount(receivers, minlength=len(limits))[: len(limits)]
        np.testing.assert_array_equal(counts, np.minimum(degrees, fanouts[0]))

    index = jg.index_by_time(build(**edges).incoming(), edge_times)
    return seeded(op, verify, seeds, index, node_times)


def hetero(
    seeds: np.ndarray, fanouts: tuple[int, ...], sizes: dict[str, int], relations: Inputs
) -> Calls:
    def op(key: Any, batch: Any, adjacencies: Any) -> Any:
        return jg.sample_subgraph(key, adjacencies, {"paper": batch}, fanouts)

    def verify(block: jg.HeteroBlock) -> None:
        for relation, (senders, receivers) in relations.items():
            graph, (source, _, target) = block.graph[relation], relation
            real = graph.edge_mask
            edge_ids, rows = block.edge_ids[relation][real], graph.receivers[real]
            found = block.node_ids[source][graph.senders[real]], block.node_ids[target][rows]
            np.testing.assert_array_equal(found, (senders[edge_ids], receivers[edge_ids]))
            assert len(np.unique(edge_ids)) == len(edge_ids) > 0
            if target == "paper":
                degrees = np.bincount(receivers, minlength=sizes[target])[seeds[0]]
                counts = np.bincount(rows, minlength=len(degrees))[: len(degrees)]
                np.testing.assert_array_equal(counts, np.minimum(degrees, fanouts[0]))

    adjacencies = {
        relation: jg.Graph.from_edges(*ends, (sizes[relation[0]], sizes[relation[2]])).incoming()
        for relation, ends in relations.items()
    }
    return seeded(op, verify, seeds, adjacencies)
