"""GraphSAGE in Flax NNX, with the sampling inside the jitted training step."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import citations
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from tqdm import trange

import jaxgraph as jg

FANOUTS, BATCH, HIDDEN = (10, 10), 64, 64


class SageLayer(nnx.Module):
    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs) -> None:
        self.linear = nnx.Linear(2 * inputs, outputs, rngs=rngs)

    def __call__(self, features: jax.Array, edges: jg.Block | jg.Graph) -> jax.Array:
        mean = jg.aggregate(features, edges, reduce="mean")
        # A block has a row for each seed, and its seeds are its first nodes.
        return self.linear(jnp.hstack([features[: len(mean)], mean]))


class GraphSage(nnx.Module):
    """Takes two sampled blocks, or the whole graph twice."""

    def __init__(self, inputs: int, outputs: int, rngs: nnx.Rngs, dropout: float = 0.5) -> None:
        self.first, self.second = SageLayer(inputs, HIDDEN, rngs), SageLayer(HIDDEN, outputs, rngs)
        self.dropout = nnx.Dropout(dropout, rngs=rngs)

    def __call__(self, features: jax.Array, edges: Sequence[jg.Block | jg.Graph]) -> jax.Array:
        return self.second(self.dropout(nnx.relu(self.first(features, edges[0]))), edges[1])


def batches(rng: np.random.Generator, data: citations.Citations) -> np.ndarray:
    """One epoch of seeds. The last batch is padded, so that every step has the same shapes."""
    seeds = rng.permutation(np.asarray(data.train))
    seeds = np.pad(seeds, (0, -len(seeds) % BATCH), constant_values=data.graph.max_nodes)
    return seeds.reshape(-1, BATCH)


def train(data: citations.Citations, seed: int, epochs: int) -> tuple[float, int]:
    """Returns the test accuracy, and how many times the step was traced for compilation."""
    rng, rngs = np.random.default_rng(seed), nnx.Rngs(seed)
    model = GraphSage(data.features.shape[1], int(data.labels.max()) + 1, rngs)
    adam = optax.chain(optax.add_decayed_weights(5e-4), optax.adam(0.01))
    optimizer = nnx.Optimizer(model, adam, wrt=nnx.Param)
    adjacency, compilations = data.graph.incoming(), 0
    capacities = jg.fit_capacities(
        jg.sample_blocks(rngs(), adjacency, batches(rng, data)[0], FANOUTS) for _ in range(16)
    )

    @nnx.jit
    def step(
        model: GraphSage,
        optimizer: nnx.Optimizer,
        key: jax.Array,
        adjacency: jg.Adjacency,
        data: citations.Citations,
        seeds: jax.Array,
    ) -> jax.Array:
        nonlocal compilations
        compilations += 1
        blocks = jg.sample_blocks(key, adjacency, seeds, FANOUTS, **capacities)
        features = jg.gather(data.features, blocks[0].node_ids)
        labels = jg.gather(data.labels, seeds, fill=0)

        def loss(model: GraphSage) -> jax.Array:
            logits = model(features, blocks)
            losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
            return losses.mean(where=blocks[-1].seed_mask)

        value, gradients = nnx.value_and_grad(loss)(model)
        optimizer.update(model, gradients)
        return value

    for _ in (progress := trange(epochs, unit="epoch")):
        losses = [step(model, optimizer, rngs(), adjacency, data, s) for s in batches(rng, data)]
        progress.set_postfix(loss=np.mean(losses))
    model.eval()
    right = model(data.features, [data.graph] * 2).argmax(-1) == data.labels
    return float(jnp.mean(right[data.test])), compilations


def main(arguments: Sequence[str] | None = None) -> tuple[float, int]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help=citations.HELP)
    parser.add_argument("--epochs", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    accuracy, compilations = train(citations.load(args.data), args.seed, args.epochs)
    print(f"test accuracy {accuracy:.1%}; compilations of the step: {compilations}")
    return accuracy, compilations


if __name__ == "__main__":
    main()
