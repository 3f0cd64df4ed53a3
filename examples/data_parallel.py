"""Data-parallel GraphSAGE in plain JAX. Every device holds the graph, and samples its own seeds.

For several processes, start it once in each with the same --coordinator and --processes.
"""

import argparse
import functools
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import citations
import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec
from tqdm import trange

import jaxgraph as jg

FANOUTS, BATCH, HIDDEN, RATE = (10, 10), 64, 64, 0.1
SHARED, SPLIT = PartitionSpec(), PartitionSpec("data")


def logits(layers: Any, hidden: jax.Array, blocks: Sequence[jg.Block]) -> jax.Array:
    for (own, neighbors), block in zip(layers, blocks, strict=True):
        mean = jg.aggregate(hidden, block, reduce="mean", check=False)
        hidden = hidden[: block.num_seeds] @ own + mean @ neighbors
        hidden = hidden if block is blocks[-1] else jax.nn.relu(hidden)
    return hidden


@jax.jit
@functools.partial(jax.shard_map, in_specs=(SHARED, SHARED, SHARED, SPLIT), out_specs=SHARED)
def step(layers: Any, key: jax.Array, data: Any, seeds: jax.Array) -> Any:
    adjacency, features, labels = data
    key = jax.random.fold_in(key, jax.lax.axis_index("data"))
    # A device that raised would leave the others waiting for it, so all report `ok` together.
    blocks = jg.sample_blocks(key, adjacency, seeds, FANOUTS, check=False)
    features = jg.gather(features, blocks[0].node_ids, check=False)

    def loss(layers: Any) -> jax.Array:
        scores = jax.nn.log_softmax(logits(layers, features, blocks))
        return jax.lax.pmean(-jnp.take_along_axis(scores, labels[seeds, None], 1).mean(), "data")

    value, gradients = jax.value_and_grad(loss)(layers)
    layers = jax.tree.map(lambda weights, gradient: weights - RATE * gradient, layers, gradients)
    return layers, value, jax.lax.pmin(blocks[0].ok.astype(int), "data")


def train(data: citations.Citations, steps: int) -> list[float]:
    """Every process draws the same numbers, and keeps the part that its devices hold."""
    rng, mesh = np.random.default_rng(0), jax.make_mesh((jax.device_count(),), ("data",))

    def place(arrays: Any, spec: PartitionSpec) -> Any:
        return jax.device_put(jax.device_get(arrays), NamedSharding(mesh, spec))

    widths = itertools.pairwise([data.features.shape[1], HIDDEN, int(data.labels.max()) + 1])
    layers = place(
        [rng.normal(0, a**-0.5, (2, a, b)).astype(np.float32) for a, b in widths], SHARED
    )
    shared = place((data.graph.incoming(), data.features, data.labels), SHARED)
    train_ids, losses = np.asarray(data.train), []
    with jax.set_mesh(mesh):
        for i in (progress := trange(steps, unit="step", disable=jax.process_index() > 0)):
            seeds = place(rng.choice(train_ids, BATCH * mesh.size), SPLIT)
            layers, loss, ok = step(layers, jax.random.key(i), shared, seeds)
            if not ok:
                raise RuntimeError(f"a device met a bad id in step {i}")
            losses.append(float(loss))
            progress.set_postfix(loss=losses[-1], refresh=False)
    return losses


def main(arguments: Sequence[str] | None = None) -> list[float]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help=citations.HELP)
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--coordinator", metavar="HOST:PORT", help="where process 0 listens")
    parser.add_argument("--processes", type=int, default=1)
    parser.add_argument("--process-id", type=int, default=0)
    args = parser.parse_args(arguments)
    if args.coordinator:
        jax.distributed.initialize(
            args.coordinator,
            args.processes,
            args.process_id,
            cluster_detection_method="deactivate",
            coordinator_bind_address=args.coordinator,
        )
    losses = train(citations.load(args.data), args.steps)
    print(f"{jax.device_count()} devices: the loss went from {losses[0]:.5f} to {losses[-1]:.5f}")
    return losses


if __name__ == "__main__":
    main()
