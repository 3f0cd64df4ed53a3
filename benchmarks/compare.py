"""Prints jaxgraph's speed-up over the fastest peer on each workload, against its target.

    python benchmarks/compare.py PEERS [PREFIX ...] [--data FOLDER] [--seed N] [--scale X]

PEERS is the folder given to install_peers.sh. It exits 1 if a target is missed.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any


def measure(python: str | Path, side: str, options: tuple[str, ...]) -> list[dict[str, Any]]:
    command = [python, "-B", Path(__file__).with_name("timing.py"), side, *options]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [json.loads(line) for line in lines.splitlines() if line.startswith("{")]


def main(folder: str, *options: str) -> str | bool:
    ours = measure(sys.executable, "ours", options)
    if not ours:
        return "no workload has such a name"
    peers = measure(sys.executable, "peers_jax", options)
    for name in "pyg", "dgl":
        peers += measure(Path(folder, name, "bin/python"), f"peers_{name}", options)
    print("| Workload | jaxgraph, ms | Fastest peer | Peer, ms | Speed-up | Target |")
    print("|---|--:|---|--:|--:|--:|")
    missed, unrivalled = [], 0
    for row in ours:
        name, target = row["workload"], row["target"]
        rivals = [peer for peer in peers if peer["workload"] == name]
        if not rivals:
            print(f"| {name} | {row['ms']:.3g} | none takes this size | | | {target:g}x |")
            unrivalled += 1
            continue
        best = min(rivals, key=lambda peer: peer["ms"])
        ratio = best["ms"] / row["ms"]
        cells = name, f"{row['ms']:.3g}", best["library"], f"{best['ms']:.4g}", f"{ratio:.1f}x"
        print("|", " | ".join(cells), f"| {target:g}x |")
        if ratio < target:
            missed.append(f"{name} {ratio:.1f}/{target:g}")
    compared = len(ours) - unrivalled
    print(f"\n{compared - len(missed)} of {compared} targets met", *missed, sep="; ")
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if sys.argv[1:] else __doc__)
