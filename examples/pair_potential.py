"""Soft spheres in a periodic box. `lax.scan` runs the steps, and each finds its own neighbors."""

import argparse
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import trange

import jaxgraph as jg

RADIUS, TIME_STEP, STEPS_A_ROUND = 1.5, 0.02, 50


def potential(points: jax.Array, cell: jax.Array, max_edges: int) -> jax.Array:
    pairs = jg.radius_graph(points, RADIUS, cell=cell, max_edges=max_edges)
    distances = jnp.linalg.norm(jg.edge_vectors(points, pairs, cell=cell), axis=-1)
    # Each pair is listed both ways.
    return ((1 - distances / RADIUS) ** 3).sum(where=pairs.graph.edge_mask) / 2


@functools.partial(jax.jit, static_argnames="max_edges")
def advance(points: jax.Array, velocities: jax.Array, cell: jax.Array, max_edges: int) -> Any:
    """Takes velocity Verlet steps, and returns the total energy after each."""

    def step(state: Any, _: None) -> Any:
        points, velocities, gradient = state
        velocities -= TIME_STEP / 2 * gradient
        points += TIME_STEP * velocities
        energy, gradient = jax.value_and_grad(potential)(points, cell, max_edges)
        velocities -= TIME_STEP / 2 * gradient
        return (points, velocities, gradient), energy + (velocities**2).sum() / 2

    start = points, velocities, jax.grad(potential)(points, cell, max_edges)
    (points, velocities, _), energies = jax.lax.scan(step, start, length=STEPS_A_ROUND)
    return points, velocities, energies


def load(path: Path | None, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Returns points and a cell, in units that give each atom a volume of 1."""
    if path:
        points, cell = np.load(path)["points"], np.load(path)["cell"]
    else:
        cell = np.array([[1, 0, 0], [0.3, 1, 0], [0, 0.2, 1]])
        points = rng.random((1000, 3)) @ cell
    scale = (len(points) / abs(np.linalg.det(cell))) ** (1 / 3)
    return (scale * points).astype(np.float32), (scale * cell).astype(np.float32)


def main(arguments: Sequence[str] | None = None) -> float:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="an .npz with points and cell; by default, a gas")
    parser.add_argument("--rounds", type=int, default=20, help=f"of {STEPS_A_ROUND} steps each")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args(arguments)
    points, cell = load(args.data, np.random.default_rng(args.seed))
    trial = jg.radius_graph(points, RADIUS, cell=cell, max_edges=0, check=False)
    room, velocities, history = jg.fit_capacities([trial], margin=0.2), np.zeros_like(points), []
    for _ in (progress := trange(args.rounds, unit="round")):
        points, velocities, energies = advance(points, velocities, cell, **room)
        history.extend(energies.tolist())
        progress.set_postfix(energy=history[-1])
    drift = np.ptp(history) / history[0]
    print(f"{len(points)} atoms, {len(history)} steps: the energy varied by {drift:.1e} of itself")
    return drift


if __name__ == "__main__":
    main()
