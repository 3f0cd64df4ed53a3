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


def blocks(seeds: np.ndarray, fanouts: tuple[int, ...], **edges: Any) -> Calls:
    def op(key: Any, batch: Any, adjacency: jg.Adjacency) -> Any:
        return jg.sample_blocks(key, adjacency, batch, fanouts)

    def verify(result: tuple[jg.Block, ...]) -> None:
        for block, fanout in zip(result[::-1], fanouts, strict=True):
            verify_block(block, fanout, edges)

    return seeded(op, verify, seeds, build(**edges).incoming())


def khop(seeds: np.ndarray, fanouts: tuple[int, ...], **edges: Any) -> Calls:
    def op(key: Any, batch: Any, adjacency: jg.Adjacency) -> Any:
        return jg.sample_subgraph(key, adjacency, batch, fanouts)

    def verify(block: jg.Block) -> None:
        verify_block(block, fanouts[0], edges)

    return seeded(op, verify, seeds, build(**edges).incoming())
