"""Plots error against k from the accuracy suite's CSV: plot.py ERRORS.csv PLOT.svg."""

import csv
import sys

from matplotlib import pyplot

METHODS = ["fp32", "split", "strict", "tf32", "cuBLAS", "OpenBLAS"]
DISTRIBUTIONS = ["normal", "positive", "lognormal"]


def main(source: str, target: str) -> None:
    with open(source, newline="") as file:
        rows = list(csv.DictReader(file))
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(1, len(DISTRIBUTIONS), figsize=(11, 3.8), sharey=True)
    for panel, data in zip(panels, DISTRIBUTIONS, strict=True):
        for method in METHODS:
            points = [row for row in rows if (row["data"], row["method"]) == (data, method)]
            panel.loglog(
                [int(row["k"]) for row in points],
                [float(row["in_norm"]) for row in points],
                "--" if method.endswith("BLAS") else "-",
                label=method,
            )
        panel.set(title=data, xlabel="k")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("relative error in norm")
    panels[0].legend(ncols=2, loc="center left")
    figure.tight_layout()
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
