"""Draws images/speedups.png from the first table of benchmarks.md. It needs matplotlib."""

import re
from pathlib import Path

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
ROW = re.compile(r"^\| (\w+) \| [\d.]+ \| ([^|]+) \| [\d.]+ \| ([\d.]+)x \|", re.MULTILINE)
INK, BAR = "#1f2937", "#7e03a8"


def main() -> None:
    tables = (HERE / "benchmarks.md").read_text().split("\n\n")
    rows = next(filter(None, map(ROW.findall, tables)))
    half = (len(rows) + 1) // 2
    figure, panels = plt.subplots(1, 2, figsize=(11, 4.2), dpi=130, layout="constrained")
    widest = max(float(ratio) for *_, ratio in rows)
    for panel, part in zip(panels, (rows[:half], rows[half:]), strict=True):
        bars = panel.barh([name for name, *_ in part], [float(r) for *_, r in part], color=BAR)
        labels = [f"{ratio}x {peer.split(' (')[0]}" for _, peer, ratio in part]
        panel.bar_label(bars, labels, padding=4, color=INK, fontsize=9)
        panel.axvline(1, color="white", linewidth=1)
        panel.set(xlim=(0, 1.4 * widest), ylim=(half - 0.4, -0.6), xticks=[])
        panel.tick_params(length=0, colors=INK, labelsize=9)
        panel.spines[:].set_visible(False)
    figure.suptitle("Speed-up over the fastest peer, on two CPU cores", color=INK)
    figure.savefig(HERE / "images/speedups.png")


if __name__ == "__main__":
    main()
