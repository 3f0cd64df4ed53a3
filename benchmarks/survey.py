"""Times every op in the tests' table of cases, in every way that it can be called.

    python benchmarks/survey.py [PREFIX ...] [--scale N]

It finds gaps between an op's own forms; compare.py sets ops beside their peers. The tests check
these results. Large inputs are a case's small ones, which hold some hundred items, times N.
"""

import argparse
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jax
import numpy as np
from timing import milliseconds

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))
from cases import CASES, arguments, stacked
from support import Case, cpu_limits

COLUMNS = {
    "compile, s": ".2f",
    "small eager, µs": ".0f",
    "small jit, µs": ".0f",
    "large, ms": ".3g",
    "over its floor": ".1f",
    "10x larger": ".1f",
    "in 16 by vmap": ".1f",
    "64-bit": ".1f",
    "one thread": ".1f",
}


def timed(op: Any, args: Any) -> float:
    return milliseconds(lambda _: jax.block_until_ready(op(*args)), 0.03)


def copying_rate() -> float:
    """Bytes read and written in a millisecond, by all cores, in arrays too large for a cache."""
    cores = os.cpu_count() or 1
    arrays = np.ones((2, cores, (256 << 20) // cores), np.uint8)
    with ThreadPoolExecutor(cores) as pool:
        return arrays.nbytes / milliseconds(lambda _: list(pool.map(np.copyto, *arrays)), 0.5)


def survey(case: Case, scale: int, rate: float) -> list[float]:
    """The floor is the time to move the arguments and results once, at that rate.

    The last four figures are multiples of the time on large input.
    """
    op, small, large = jax.jit(case.op), arguments(case), arguments(case, scale=scale)
    start = time.perf_counter()
    op.lower(*small).compile()
    row = [time.perf_counter() - start, 1e3 * timed(case.op, small), 1e3 * timed(op, small)]
    plain = timed(op, large)
    parts = stacked([arguments(case, seed, scale // 16) for seed in range(16)])
    others = [timed(op, arguments(case, scale=10 * scale)), timed(jax.jit(jax.vmap(op)), parts)]
    with jax.enable_x64(True):
        others.append(timed(op, arguments(case, scale=scale)))
    with cpu_limits(threads=1):
        others.append(timed(op, large))
    floor = sum(array.nbytes for array in jax.tree.leaves((large, op(*large)))) / rate
    return [*row, plain, plain / floor, *(other / plain for other in others)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", default=[""], help="starts of case names")
    parser.add_argument("--scale", type=int, default=2000)
    args = parser.parse_args()
    rate = copying_rate()
    print(f"A copy moves {rate / 1e6:.1f} GB/s.\n")
    print("| Case |", " | ".join(COLUMNS), "|\n|---" + "|--:" * len(COLUMNS) + "|")
    for case in CASES:
        if case.name.startswith(tuple(args.prefixes)):
            cells = map(format, survey(case, args.scale, rate), COLUMNS.values())
            print(f"| {case.name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
