"""Plots error against k from the accuracy suite's CSV: accuracy.py ERRORS.csv PLOT.svg."""

import csv
import sys

from matplotlib import pyplot

DISTRIBUTIONS = ["normal", "positive", "lognormal"]


def label_of(method: str) -> str | None:
    """A forced kernel goes by its family and format. Only tiled tensor-core kernels are drawn."""
    words = method.split("_")
    return None if words[0] == "simt" or len(words) > 3 else " ".join(words[:2])


def main(source: str, target: str) -> None:
    with open(source, newline="") as file:
        rows = sorted(csv.DictReader(file), key=lambda row: int(row["k"]))
    methods = [
        method for method in dict.fromkeys(row["method"] for row in rows) if label_of(method)
    ]
    pyplot.rcParams["svg.fonttype"] = "none"
    figure, panels = pyplot.subplots(1, len(DISTRIBUTIONS), figsize=(11, 3.8), sharey=True)
    for panel, data in zip(panels, DISTRIBUTIONS, strict=True):
        for method in methods:
            points = [row for row in rows if (row["data"], row["method"]) == (data, method)]
            panel.loglog(
                [int(row["k"]) for row in points],
                [float(row["in_norm"]) for row in points],
                "--" if method.endswith("BLAS") else "-",
                label=label_of(method),
            )
        panel.set(title=data, xlabel="k")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("relative error in norm")
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.tight_layout()
    figure.savefig(target)


if __name__ == "__main__":
    main(*sys.argv[1:])
