"""Plots a bar for each speed-up: bars.py RESULTS PLOT.svg.

RESULTS is the benchmark's CSV on several kinds of data, or what real_programs.py printed.
"""

import csv
import re
import sys
from pathlib import Path

from matplotlib import pyplot


def read_ratios(source: Path) -> dict[str, float]:
    text = source.read_text()
    if source.suffix == ".csv":
        rows = csv.DictReader(text.splitlines())
        return {"{data}, {n}x{m}x{k}".format(**row): float(row["ratio"]) for row in rows}
    return {name: float(ratio) for name, ratio in re.findall(r"^(\w+) .*? ([\d.]+)x", text, re.M)}


def main(source: str, target: str) -> None:
    ratios = read_ratios(Path(source))
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panel = pyplot.subplots(figsize=(9, 0.8 + 0.24 * len(ratios)))
    panel.bar_label(panel.barh(list(ratios), list(ratios.values())), fmt="%.2f", padding=3)
    panel.axvline(1, color="black", linewidth=0.8)
    panel.invert_yaxis()
    panel.margins(x=0.07, y=0.01)
    panel.set(xlabel="speed over that with cuBLAS")
    figure.tight_layout()
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
