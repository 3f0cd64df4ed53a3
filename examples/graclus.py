"""A Graclus pooling network in Haiku, which tells how often a noisy signal on a mesh was smoothed.

Every sample is coarsened afresh inside the step, into arrays that shrink from level to level.
"""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import haiku as hk
import jax
import jax.numpy as jnp
import numpy as np
import optax
from tqdm import trange

import jaxgraph as jg

LEVELS, CLASSES, BATCH, WIDTH = 3, 4, 16, 16
Rooms = list[tuple[dict[str, int], dict[str, int]]]


def mesh(path: Path | None) -> jg.Graph:
    if path:
        faces = np.load(path)["faces"]
    else:
        ids = np.arange(24 * 24).reshape(24, 24)
        corners = ids[:-1, :-1], ids[:-1, 1:], ids[1:, 1:], ids[1:, :-1]
        faces = np.stack(corners, axis=-1).reshape(-1, 4)
    sides = np.stack([faces.ravel(), np.roll(faces, 1, axis=1).ravel()])
    return jg.Graph.from_edges(*np.unique(np.c_[sides, sides[::-1]], axis=1), faces.max() + 1)


def match(key: jax.Array, graph: jg.Graph, weights: jax.Array, **room: int) -> jg.Clusters:
    """Graclus weighs an edge by its share of the weight at each of its ends."""
    shares = 1 / jnp.maximum(jg.aggregate(jnp.ones(graph.max_nodes), graph, weights=weights), 1)
    cut = weights * (jg.gather(shares, graph.senders) + jg.gather(shares, graph.receivers))
    return jg.neighbor_matching(graph, cut, key=key, **room)


def contract(graph: jg.Graph, weights: jax.Array, clusters: jg.Clusters, **room: int) -> Any:
    merged = jg.coarsen(graph, clusters, **room)
    return merged, jax.ops.segment_sum(weights, merged.edge_map, merged.graph.max_edges)


def fit_rooms(key: jax.Array, graph: jg.Graph) -> Rooms:
    """Fits each level's capacities to eight trials, which then go on to the next level."""
    rooms, keys = [], jax.random.split(key, (LEVELS, 8))
    trials = jax.tree.map(lambda a: jnp.stack([a] * 8), (graph, jnp.ones(graph.max_edges)))
    for level_keys in keys:
        nodes = jg.fit_capacities([jax.vmap(match)(level_keys, *trials)])
        clusters = jax.vmap(functools.partial(match, **nodes))(level_keys, *trials)
        edges = jg.fit_capacities([jax.vmap(contract)(*trials, clusters)[0]])
        merged, weights = jax.vmap(functools.partial(contract, **edges))(*trials, clusters)
        trials = merged.graph, weights
        rooms.append((nodes, edges))
    return rooms


def network(graph: jg.Graph, signal: jax.Array, rooms: Rooms) -> jax.Array:
    hidden, weights = signal[:, None], jnp.ones(graph.max_edges)
    for nodes, edges in rooms:
        contrast = jg.aggregate(hidden, graph, reduce="mean") - hidden
        hidden = jax.nn.relu(hk.Linear(WIDTH)(jnp.concatenate([hidden, contrast], axis=-1)))
        clusters = match(hk.next_rng_key(), graph, weights, **nodes)
        merged, weights = contract(graph, weights, clusters, **edges)
        graph, hidden = merged.graph, jg.pool(hidden, clusters, reduce="max")
    return hk.Linear(CLASSES)(hidden.mean(axis=0, where=graph.node_mask[:, None]))


def draw(key: jax.Array, graph: jg.Graph) -> tuple[jax.Array, jax.Array]:
    noise_key, label_key = jax.random.split(key)
    signals = [jax.random.normal(noise_key, (graph.max_nodes,))]
    for _ in range(CLASSES - 1):
        signals.append(0.7 * signals[-1] + 0.3 * jg.aggregate(signals[-1], graph, reduce="mean"))
    label = jax.random.randint(label_key, (), 0, CLASSES)
    return jax.nn.standardize(jnp.stack(signals)[label]), label


def main(arguments: Sequence[str] | None = None) -> float:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="an .npz with a mesh's faces; by default, a grid")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    graph, keys = mesh(args.data), hk.PRNGSequence(args.seed)
    rooms = fit_rooms(next(keys), graph)
    print("node slots:", graph.max_nodes, *(nodes["max_clusters"] for nodes, _ in rooms))
    model, adam = hk.transform(functools.partial(network, rooms=rooms)), optax.adam(0.01)
    params = jax.jit(model.init)(next(keys), graph, jnp.zeros(graph.max_nodes))

    def loss(params: Any, key: jax.Array, graph: jg.Graph) -> tuple[jax.Array, jax.Array]:
        data_keys, model_keys = jax.random.split(key, (2, BATCH))
        signals, labels = jax.vmap(draw, (0, None))(data_keys, graph)
        logits = jax.vmap(model.apply, (None, 0, None, 0))(params, model_keys, graph, signals)
        losses = optax.softmax_cross_entropy_with_integer_labels(logits, labels)
        return losses.mean(), (logits.argmax(-1) == labels).mean()

    @jax.jit
    def step(params: Any, state: Any, key: jax.Array, graph: jg.Graph) -> Any:
        gradients, accuracy = jax.grad(loss, has_aux=True)(params, key, graph)
        updates, state = adam.update(gradients, state)
        return optax.apply_updates(params, updates), state, accuracy

    state, accuracies = adam.init(params), []
    for _ in (progress := trange(args.steps, unit="step")):
        params, state, accuracy = step(params, state, next(keys), graph)
        accuracies.append(float(accuracy))
        progress.set_postfix(accuracy=np.mean(accuracies[-20:]), refresh=False)
    print(
        f"accuracy on the last 20 batches, each new to the model: {np.mean(accuracies[-20:]):.1%}"
    )
    return np.mean(accuracies[-20:])


if __name__ == "__main__":
    main()
