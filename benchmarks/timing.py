"""Times one side of the comparison, and prints a JSON line for each workload and library.

Each folder here is a family of ops, with `workloads.py` and a module of jobs for each side.
"""

import argparse
import importlib
import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from inputs import Calls, Inputs, NoDataError, Workload

HERE = Path(__file__).parent


def milliseconds(call: Callable[[int], Any], seconds: float) -> float:
    """Median time of `call(i)` after one warm-up. A slower call than `seconds` is timed once."""
    call(0)
    times: list[float] = []
    while sum(times) < seconds and len(times) < 200:
        start = time.perf_counter()
        call(len(times) + 1)
        times.append(time.perf_counter() - start)
    return 1e3 * statistics.median(times)


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("prefixes", nargs="*", default=[""], help="starts of workload names")
    parser.add_argument("--data", help="a folder of real data; without it those rows are skipped")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the sizes")
    parser.add_argument("--seconds", type=float, default=0.5, help="time spent on each figure")


def chosen_workloads(args: argparse.Namespace) -> Iterator[tuple[str, str, Workload]]:
    """The family, name and workload of each that the options ask for."""
    for path in sorted(HERE.glob("*/workloads.py")):
        family = path.parent.name
        for name, workload in importlib.import_module(f"{family}.workloads").WORKLOADS.items():
            if name.startswith(tuple(args.prefixes)):
                yield family, name, workload


def find_job(family: str, side: str, workload: Workload) -> Callable[..., Calls] | None:
    if not (HERE / family / f"{side}.py").exists():
        return None
    return getattr(importlib.import_module(f"{family}.{side}"), workload.job, None)


def make_inputs(name: str, workload: Workload, args: argparse.Namespace) -> Inputs | None:
    if args.data:
        os.environ["JAXGRAPH_DATA"] = args.data
    try:
        return workload.make(np.random.default_rng(args.seed), args.scale)
    except NoDataError as missing:
        print(f"skipped {name}: it needs --data with {missing}", file=sys.stderr)
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("side", choices=["ours", "peers_pyg", "peers_dgl", "peers_jax"])
    add_options(parser)
    args = parser.parse_args()
    os.environ["DGLBACKEND"] = "pytorch"
    for family, name, workload in chosen_workloads(args):
        job = find_job(family, args.side, workload)
        inputs = job and make_inputs(name, workload, args)
        for library, call in job(**inputs) if inputs else ():
            ms = milliseconds(call, args.seconds)
            row = dict(workload=name, library=library, ms=ms, target=workload.target)
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
