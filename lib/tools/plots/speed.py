"""Plots the ratio to cuBLAS from the benchmark's CSV: speed.py RESULTS.csv PLOT.svg.

A few shapes are named along the axis. Many are placed by their work.
"""

import csv
import math
import sys

from matplotlib import pyplot

MODES = {"fp32": "sgemm", "tf32": "sgemm, tf32", "f16": "hgemm", "f64": "dgemm"}
MOST_NAMED_SHAPES = 50


def name_of(row: dict[str, str]) -> str:
    return "{transa}{transb} {m}x{n}x{k}".format(**row)


def flop_of(row: dict[str, str]) -> int:
    return 2 * math.prod(int(row[size]) for size in ("m", "n", "k", "batch"))


def main(source: str, target: str) -> None:
    with open(source, newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["memory"] == "device"]
    by_name = len(set(map(name_of, rows))) <= MOST_NAMED_SHAPES
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panel = pyplot.subplots(figsize=(11, 4.8))
    for mode, label in MODES.items():
        if points := [row for row in rows if row["mode"] == mode]:
            places = [name_of(row) if by_name else flop_of(row) for row in points]
            ratios = [float(row["ratio"]) for row in points]
            panel.plot(places, ratios, "o" if by_name else ".", label=label)
    if by_name:
        panel.tick_params(axis="x", labelrotation=90, labelsize=8)
    else:
        panel.set(xscale="log", xlabel="FLOP in a call")
    panel.axhline(1, color="black", linewidth=0.8)
    panel.set(ylabel="speed over cuBLAS's", ylim=(0, None))
    panel.grid(alpha=0.3)
    panel.legend()
    figure.tight_layout()
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
