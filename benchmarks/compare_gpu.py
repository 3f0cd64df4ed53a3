"""Times jaxgraph on a GPU, beside plain JAX and the GPU peers that it is told to use.

Every figure is the wall time of one call, up to the moment that its result is ready on the device.
Inputs are made, and results verified, on all cores at once. Then the calls are timed one by one.
"""

import argparse
import functools
import inspect
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
from inputs import Workload
from timing import add_options, chosen_workloads, find_job, make_inputs, milliseconds

import jaxgraph as jg

PEERS = ["jax", "torch", "jztree"]
Prepared = dict[str, Callable[[int], Any]]


def make_checks_optional() -> dict[str, bool]:
    """Makes every public function take its default `check` from the dict that is returned."""
    default = {"check": True}

    def wrap(function: Any) -> Any:
        return functools.wraps(function)(lambda *args, **named: function(*args, **default | named))

    for owner in jg, jg.Graph:
        for name, function in inspect.getmembers(owner, inspect.isfunction):
            if "check" in inspect.signature(function).parameters and name != "from_edges":
                setattr(owner, name, wrap(function))
    return default


def prepare(args: argparse.Namespace, family: str, name: str, workload: Workload) -> Prepared:
    """Each library's call, compiled. Empty without the workload's data."""
    inputs, calls = make_inputs(name, workload, args), {}
    for side in ["ours", *(f"gpu_{peer}" for peer in args.peers)] if inputs else []:
        job = find_job(family, side, workload)
        for library, call in job(**inputs) if job else ():
            call(0)
            calls[library] = call
    return calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_options(parser)
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=["jax"])
    args = parser.parse_args()
    checks, workloads = make_checks_optional(), list(chosen_workloads(args))
    for peer in args.peers:  # PyG's circular imports fail when threads begin them together.
        for family, _, workload in workloads:
            find_job(family, f"gpu_{peer}", workload)
    with ThreadPoolExecutor() as pool:
        prepared = pool.map(lambda chosen: (chosen[1], prepare(args, *chosen)), workloads)
        jobs = {name: calls for name, calls in prepared if calls}
        times = {
            name: {library: milliseconds(call, args.seconds) for library, call in calls.items()}
            for name, calls in jobs.items()
        }
        checks["check"] = False
        jax.clear_caches()
        list(pool.map(lambda calls: calls["jaxgraph"](0), jobs.values()))

    print(f"{jax.devices()[0].device_kind}, jax {jax.__version__}\n")
    print("| Workload | Checked, ms | Unchecked, ms | Speed-up | Peers, ms |")
    print("|---|--:|--:|--:|---|")
    for name, peers in times.items():
        checked, ours = peers.pop("jaxgraph"), milliseconds(jobs[name]["jaxgraph"], args.seconds)
        ratio = f"{min(peers.values()) / ours:.1f}x" if peers else ""
        listed = ", ".join(f"{peer} {peers[peer]:.3g}" for peer in sorted(peers, key=peers.get))
        print(f"| {name} | {checked:.3g} | {ours:.3g} | {ratio} | {listed} |", flush=True)


if __name__ == "__main__":
    main()
