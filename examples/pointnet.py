"""PointNet++ in Flax. The model is written for one masked cloud, and `vmap` makes the batch."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from flax import linen as nn
from tqdm import trange

import jaxgraph as jg

POINTS, BATCH = 512, 16


class SetAbstraction(nn.Module):
    """Picks centers, and describes each by the points in a ball around it."""

    centers: int
    radius: float
    width: int

    @nn.compact
    def __call__(self, points: jax.Array, features: jax.Array, mask: jax.Array) -> Any:
        picks = jg.farthest_point_sample(points, self.centers, mask=mask)
        centers = jg.gather(points, picks.indices)
        near = jg.ball_query(points, centers, self.radius, 16, mask=mask, query_mask=picks.mask)
        offsets = (jg.gather(points, near.indices) - centers[:, None]) / self.radius
        hidden = jnp.concatenate([offsets, jg.gather(features, near.indices)], axis=-1)
        for _ in range(2):
            hidden = nn.relu(nn.Dense(self.width)(hidden))
        return centers, hidden.max(axis=1, where=near.mask[..., None], initial=0), picks.mask


class PointNet(nn.Module):
    classes: int

    @nn.compact
    def __call__(self, points: jax.Array, mask: jax.Array) -> jax.Array:
        level = SetAbstraction(128, 0.3, 32)(points, points, mask)
        _, features, mask = SetAbstraction(32, 0.6, 64)(*level)
        summary = features.max(axis=0, where=mask[:, None], initial=0)
        return nn.Dense(self.classes)(nn.relu(nn.Dense(64)(summary)))


def solids(rng: np.random.Generator) -> list[np.ndarray]:
    """The surfaces of a sphere, a cube, an octahedron and a cylinder."""
    rays = rng.normal(size=(5000, 3))
    norms = [np.linalg.norm(rays, order, axis=1) for order in (2, np.inf, 1)]
    norms.append(np.maximum(np.linalg.norm(rays[:, :2], axis=1), np.abs(rays[:, 2])))
    return [rays / norm[:, None] for norm in norms]


def draw(rng: np.random.Generator, shapes: list[np.ndarray], count: int) -> Any:
    """Noisy samples of the shapes, of unequal size, each turned about the vertical axis."""
    labels = rng.integers(len(shapes), size=count)
    points = np.stack([rng.choice(shapes[label], POINTS) for label in labels])
    points = points - points.mean(axis=1, keepdims=True)
    points /= np.linalg.norm(points, axis=-1).max(axis=1)[:, None, None]
    turned = (points[..., 0] + 1j * points[..., 1]) * np.exp(2j * np.pi * rng.random((count, 1)))
    points = np.stack([turned.real, turned.imag, points[..., 2]], axis=-1)
    mask = np.arange(POINTS) < rng.integers(POINTS // 2, POINTS + 1, (count, 1))
    return (points + rng.normal(0, 0.01, points.shape)).astype(np.float32), mask, labels


def main(arguments: Sequence[str] | None = None) -> float:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data",
        type=Path,
        nargs="+",
        help="an .npz with points[N, 3] for each class to tell apart",
    )
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    rng = np.random.default_rng(args.seed)
    shapes = [np.load(path)["points"] for path in args.data] if args.data else solids(rng)
    model, adam = PointNet(len(shapes)), optax.adam(0.003)
    points, mask, _ = draw(rng, shapes, 1)
    params = jax.jit(model.init)(jax.random.key(args.seed), points[0], mask[0])
    state, predict = adam.init(params), jax.jit(jax.vmap(model.apply, (None, 0, 0)))

    def loss(params: Any, points: Any, mask: Any, labels: Any) -> jax.Array:
        logits = predict(params, points, mask)
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    @jax.jit
    def step(params: Any, state: Any, batch: Any) -> Any:
        value, gradients = jax.value_and_grad(loss)(params, *batch)
        updates, state = adam.update(gradients, state)
        return optax.apply_updates(params, updates), state, value

    for _ in (progress := trange(args.steps, unit="step")):
        params, state, value = step(params, state, draw(rng, shapes, BATCH))
        progress.set_postfix(loss=float(value), refresh=False)
    points, mask, labels = draw(rng, shapes, 128)
    accuracy = float((predict(params, points, mask).argmax(-1) == labels).mean())
    print(f"accuracy on new samples of the {len(shapes)} shapes: {accuracy:.1%}")
    return accuracy


if __name__ == "__main__":
    main()
