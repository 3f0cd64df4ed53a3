"""Runs farthest point sampling, neighbor sampling and coarsening, each inside jax.jit.

A file may hold `points` of shape [N, D], or `senders` and `receivers` and perhaps `num_nodes`.
With no file, a cloud and a graph are generated.
"""

import argparse
import time
import zipfile
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

import jaxgraph as jg


def timed(op: Callable[..., Any], *args: Any) -> tuple[Any, str]:
    """Returns the result and the time of a second call, since the first one compiles."""
    op, args = jax.jit(op), jax.device_put(args)
    jax.block_until_ready(op(*args))
    start = time.perf_counter()
    result = jax.block_until_ready(op(*args))
    return result, f"{1e3 * (time.perf_counter() - start):.2f} ms"


def show_points(points: np.ndarray) -> None:
    samples = min(4096, points.shape[-2]) if points.ndim > 1 else 1
    picks, took = timed(lambda cloud: jg.farthest_point_sample(cloud, samples), points)
    print(f"  farthest_point_sample: {picks.count} of {points.shape[-2]} points in {took}")
    print(f"    first picks: {picks.indices[..., :8]}")


def show_graph(senders: np.ndarray, receivers: np.ndarray, num_nodes: int) -> None:
    graph, key = jg.Graph.from_edges(senders, receivers, num_nodes), jax.random.key(0)
    adjacency, took = timed(jg.Graph.incoming, graph)
    print(f"  incoming: {graph.num_edges} edges of {graph.num_nodes} nodes indexed in {took}")

    seeds = np.random.default_rng(0).permutation(num_nodes)[:256]
    blocks, took = timed(lambda *args: jg.sample_blocks(*args, (15, 10)), key, adjacency, seeds)
    print(f"  sample_blocks: {len(seeds)} seeds, fanouts (15, 10), in {took}")
    for hop, block in enumerate(reversed(blocks), 1):
        print(f"    hop {hop}: {block.graph.num_nodes} nodes, {block.graph.num_edges} edges")

    def halve(graph: jg.Graph, key: jax.Array) -> jg.Graph:
        return jg.coarsen(graph, jg.neighbor_matching(graph, key=key)).graph

    print("  neighbor_matching and coarsen:")
    for level, level_key in enumerate(jax.random.split(key, 3), 1):
        graph, took = timed(halve, graph, level_key)
        print(f"    level {level}: {graph.num_nodes} nodes, {graph.num_edges} edges in {took}")


def show(data: dict[str, np.ndarray]) -> None:
    has_edges = "senders" in data and "receivers" in data
    if "points" not in data and not has_edges:
        raise ValueError(f"it holds {list(data)}, but needs points, or senders and receivers")
    if "points" in data:
        show_points(data["points"])
    if has_edges:
        ends = data["senders"], data["receivers"]
        highest = max((int(ids.max()) for ids in ends if ids.size), default=-1)
        show_graph(*ends, int(data.get("num_nodes", highest + 1)))


def generate() -> dict[str, np.ndarray]:
    rng = np.random.default_rng(0)
    senders, receivers = (rng.random((2, 1_000_000)) ** 2 * 100_000).astype(np.int32)
    points = rng.normal(size=(100_000, 3)).astype(np.float32)
    return dict(points=points, senders=senders, receivers=receivers)


def load(path: str) -> dict[str, np.ndarray]:
    with open(path, "rb") as file:
        if not zipfile.is_zipfile(file):
            raise ValueError("it is not an .npz file; write one with numpy.savez")
    with np.load(path) as file:
        return dict(file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", metavar="FILE.npz")
    for path in parser.parse_args().files or [None]:
        print(f"{path or 'Generated data'}, on {jax.devices()[0].device_kind}:")
        try:
            show(load(path) if path else generate())
        except (OSError, TypeError, ValueError, RuntimeError) as error:
            parser.exit(1, f"{path}: {error}\n")


if __name__ == "__main__":
    main()
