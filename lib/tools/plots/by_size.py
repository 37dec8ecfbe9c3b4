"""Plots the ratio to cuBLAS against the work, for many shapes: by_size.py RESULTS.csv PLOT.svg."""

import csv
import math
import sys

from matplotlib import pyplot

MODES = {"fp32": "sgemm", "f16": "hgemm"}


def main(source: str, target: str) -> None:
    with open(source, newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["memory"] == "device"]
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panel = pyplot.subplots(figsize=(9, 4))
    for mode, label in MODES.items():
        points = [row for row in rows if row["mode"] == mode]
        work = [2 * math.prod(int(row[n]) for n in ("m", "n", "k", "batch")) for row in points]
        panel.semilogx(work, [float(row["ratio"]) for row in points], ".", label=label)
    panel.axhline(1, color="black", linewidth=0.8)
    panel.set(xlabel="FLOP in a call", ylabel="speed over cuBLAS's", ylim=(0, None))
    panel.grid(alpha=0.3)
    panel.legend()
    figure.tight_layout()
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
