"""Plots the ratio to cuBLAS from the benchmark's CSV: speed.py RESULTS.csv PLOT.svg."""

import csv
import sys

from matplotlib import pyplot

MODES = {"fp32": "sgemm", "tf32": "sgemm, tf32", "f16": "hgemm"}


def main(source: str, target: str) -> None:
    with open(source, newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["memory"] == "device"]
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panel = pyplot.subplots(figsize=(11, 4.8))
    for mode, label in MODES.items():
        points = [row for row in rows if row["mode"] == mode]
        shapes = ["{transa}{transb} {m}x{n}x{k}".format(**row) for row in points]
        panel.plot(shapes, [float(row["ratio"]) for row in points], "o", label=label)
    panel.axhline(1, color="black", linewidth=0.8)
    panel.set(ylabel="speed over cuBLAS's", ylim=(0, None))
    panel.tick_params(axis="x", labelrotation=90, labelsize=8)
    panel.grid(alpha=0.3)
    panel.legend()
    figure.tight_layout()
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
