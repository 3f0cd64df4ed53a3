"""Link prediction in Flax NNX. Each step draws negatives, and hides the links that it predicts."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import citations
import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import nnx
from graphsage import GraphSage
from tqdm import trange

import jaxgraph as jg

FANOUTS, BATCH = (10, 10), 128


def split(rng: np.random.Generator, whole: jg.Graph) -> tuple[jg.Graph, np.ndarray]:
    """Holds out a tenth of the links. Of the L that stay, edge `e + L` is the reverse of edge e."""
    ends = np.stack([whole.senders, whole.receivers], axis=1)[np.asarray(whole.edge_mask)]
    links = rng.permutation(np.unique(np.sort(ends[ends[:, 0] != ends[:, 1]]), axis=0))
    held_out, kept = np.split(links, [len(links) // 10])
    return jg.Graph.from_edges(*np.r_[kept, kept[:, ::-1]].T, whole.max_nodes), held_out.T


@nnx.jit
def step(
    model: GraphSage,
    optimizer: nnx.Optimizer,
    key: jax.Array,
    graph: jg.Graph,
    adjacency: jg.Adjacency,
    features: jax.Array,
) -> jax.Array:
    keys, num_links = jax.random.split(key, 3), graph.max_edges // 2
    links = jax.random.randint(keys[0], (BATCH,), 0, num_links)
    negatives = jg.sample_negatives(keys[1], adjacency, graph.receivers[links], 1)
    seeds = jnp.concatenate([graph.receivers[links], graph.senders[links], negatives.indices[:, 0]])
    # A model that could see a link, either way round, would learn to look it up.
    both_ways = jnp.concatenate([links, links + num_links])
    blocks = jg.sample_blocks(keys[2], adjacency, seeds, FANOUTS, exclude=both_ways)

    def loss(model: GraphSage) -> jax.Array:
        embeddings = model(jg.gather(features, blocks[0].node_ids), blocks)
        centers, linked, unlinked = jnp.split(embeddings, 3)
        margins = (centers * (linked - unlinked)).sum(-1)
        return jax.nn.softplus(-margins).mean(where=negatives.mask[:, 0])

    value, gradients = nnx.value_and_grad(loss)(model)
    optimizer.update(model, gradients)
    return value


def main(arguments: Sequence[str] | None = None) -> float:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help=citations.HELP)
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    data, rngs = citations.load(args.data), nnx.Rngs(args.seed)
    graph, (centers, linked) = split(np.random.default_rng(args.seed), data.graph)
    adjacency = graph.incoming()
    model = GraphSage(data.features.shape[1], 32, rngs, dropout=0.2)
    optimizer = nnx.Optimizer(model, optax.adam(0.003), wrt=nnx.Param)
    for _ in (progress := trange(args.steps, unit="step")):
        loss = step(model, optimizer, rngs(), graph, adjacency, data.features)
        progress.set_postfix(loss=float(loss), refresh=False)

    model.eval()
    embeddings = model(data.features, [graph] * 2)
    negatives = jg.sample_negatives(rngs(), data.graph.incoming(), centers, 20)
    differences = embeddings[linked, None] - jg.gather(embeddings, negatives.indices)
    margins = (embeddings[centers, None] * differences).sum(-1)
    share = float((margins > 0).mean(where=negatives.mask))
    print(f"a held-out link outranks a negative {share:.1%} of the time")
    return share


if __name__ == "__main__":
    main()
