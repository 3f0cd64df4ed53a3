from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from inputs import Calls
from ours_tools import build, fixed, seeded
from scipy import sparse

import jaxgraph as jg


def aggregate(values: np.ndarray, cotangent: np.ndarray | None, **edges: Any) -> Calls:
    def op(values: Any, graph: jg.Graph, cotangent: Any) -> Any:
        result, back = jax.vjp(lambda values: jg.aggregate(values, graph), values)
        return result, None if cotangent is None else back(cotangent)[0]

    def verify(results: Any) -> None:
        ends = edges["senders"], edges["receivers"]
        matrix = sparse.csr_array((np.ones(len(ends[0]), "f4"), ends), edges["num_nodes"])
        np.testing.assert_allclose(results[0], matrix.T @ values, rtol=1e-4)
        if cotangent is not None:
            np.testing.assert_allclose(results[1], matrix @ cotangent, rtol=1e-4)

    return fixed(op, verify, values, build(**edges), cotangent)


spmm = aggregate


def graphsage(
    seeds: np.ndarray, fanouts: Any, layers: Any, features: Any, labels: Any, **edges: Any
) -> Calls:
    adjacency = build(**edges).incoming()

    def trial(seed: int) -> Any:
        batch = np.random.default_rng(seed).choice(len(labels), seeds.shape[1], replace=False)
        return jg.sample_blocks(jax.random.key(seed), adjacency, batch, fanouts)

    # Batches are drawn alike, so the spread of other batches is margin enough.
    capacities = jg.fit_capacities(map(trial, range(100, 116)), margin=0)

    def loss(layers: Any, blocks: Any, features: Any, labels: Any, mean: Any) -> Any:
        # XLA copies a slice, and is slower at it than the gather of the seeds' own rows.
        ids = blocks[0].node_ids
        hidden, seed_rows = (jg.gather(features, i) for i in (ids, ids[: blocks[0].num_seeds]))
        for (own, neighbors, bias), block in zip(layers, blocks, strict=True):
            both = jnp.hstack([seed_rows[: block.num_seeds], mean(hidden, block)])
            hidden = both @ jnp.vstack([own, neighbors]) + bias
            hidden = seed_rows = hidden if block is blocks[-1] else jax.nn.relu(hidden)
        return -jnp.take_along_axis(jax.nn.log_softmax(hidden), labels[:, None], 1).mean()

    def fused_mean(hidden: Any, block: jg.Block) -> Any:
        return jg.aggregate(hidden, block, reduce="mean")

    def plain_mean(hidden: Any, block: jg.Block) -> Any:
        graph, rows = block.graph, block.num_seeds
        total = jax.ops.segment_sum(hidden[graph.senders], graph.receivers, rows)
        return total / jnp.maximum(jnp.diff(block.indptr), 1)[:, None]

    def step(
        key: Any,
        batch: Any,
        adjacency: Any,
        layers: Any,
        features: Any,
        labels: Any,
        mean: Any = fused_mean,
    ) -> Any:
        blocks = jg.sample_blocks(key, adjacency, batch, fanouts, **capacities)
        return jax.value_and_grad(loss)(layers, blocks, features, labels[batch], mean)

    args = jax.device_put((adjacency, layers, features, labels))

    def verify(result: Any) -> None:
        expected = jax.jit(step, static_argnums=6)(jax.random.key(0), seeds[0], *args, plain_mean)
        jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-4), result, expected)

    return seeded(step, verify, seeds, *args)
