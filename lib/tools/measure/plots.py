"""The plots of the docs, for pages.py."""

from pathlib import Path
from typing import Any

from matplotlib import pyplot
from summaries import ROUTINES, Rows


def save(figure: Any, target: Path) -> None:
    """So that the same figures give the same file."""
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "fastgemm"})
    figure.tight_layout()
    figure.savefig(target, metadata={"Date": None})


def speed(rows: Rows, target: Path) -> None:
    figure, panel = pyplot.subplots(figsize=(11, 4.8))
    for mode in ("fp32", "tf32", "f16", "f64"):
        points = [row for row in rows if row["mode"] == mode]
        shapes = ["{transa}{transb} {m}x{n}x{k}".format(**row) for row in points]
        ratios = [float(row["ratio"]) for row in points]
        panel.plot(shapes, ratios, "o", label=ROUTINES[mode].replace("`", ""))
    panel.tick_params(axis="x", labelrotation=90, labelsize=8)
    panel.axhline(1, color="black", linewidth=0.8)
    panel.set(ylabel="speed over cuBLAS's", ylim=(0, None))
    panel.grid(alpha=0.3)
    panel.legend()
    save(figure, target)


def errors(rows: Rows, target: Path) -> None:
    kinds = ["normal", "positive", "lognormal"]
    figure, panels = pyplot.subplots(1, len(kinds), figsize=(11, 3.8), sharey=True)
    for panel, data in zip(panels, kinds, strict=True):
        for method in ("fp32", "strict", "tf32", "cuBLAS"):
            points = sorted(
                (int(row["k"]), float(row["in_norm"]))
                for row in rows
                if (row["data"], row["method"]) == (data, method)
            )
            panel.loglog(*zip(*points, strict=True), label=method)
        panel.set(title=data, xlabel="k")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("relative error in norm")
    panels[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    save(figure, target)
