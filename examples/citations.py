"""The node classification data that the GraphSAGE examples share."""

from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np

import jaxgraph as jg

HELP = "an .npz with senders, receivers, features, labels, train and test; by default, generated"


class Citations(NamedTuple):
    graph: jg.Graph
    features: jax.Array
    labels: jax.Array
    train: jax.Array
    test: jax.Array


def load(path: Path | None) -> Citations:
    """`train` and `test` may be stored as node ids or as masks. Parallel edges are merged."""
    arrays = dict(np.load(path)) if path else generate(np.random.default_rng(0))
    graph = jg.Graph.from_edges(arrays["senders"], arrays["receivers"], len(arrays["labels"]))
    splits = [np.arange(graph.max_nodes)[arrays[name]] for name in ("train", "test")]
    features, labels = arrays["features"].astype(np.float32), arrays["labels"].astype(np.int32)
    return jax.device_put(Citations(jg.to_simple(graph).graph, features, labels, *splits))


def generate(rng: np.random.Generator, nodes: int = 2000, topics: int = 5) -> dict[str, np.ndarray]:
    """Papers that mostly cite their own topic, and whose features alone say little about it."""
    labels = np.arange(nodes) % topics
    citing = rng.integers(nodes, size=4 * nodes)
    nearby = (citing + topics * rng.integers(1, 20, len(citing))) % nodes
    cited = np.where(rng.random(len(citing)) < 0.9, nearby, rng.integers(nodes, size=len(citing)))
    features = rng.normal(0, 0.2, (topics, 32))[labels] + rng.normal(size=(nodes, 32))
    train, test = np.split(rng.permutation(nodes), [nodes // 4])
    senders, receivers = np.r_[citing, cited], np.r_[cited, citing]
    return dict(
        senders=senders,
        receivers=receivers,
        features=features,
        labels=labels,
        train=train,
        test=test,
    )
