"""Turns the CSV of the benchmark and of the accuracy suite into the docs' tables."""

from collections import defaultdict
from statistics import geometric_mean

from table import head, row

Rows = list[dict[str, str]]

ROUTINES = {
    "fp32": "sgemm",
    "strict": "sgemm, `strict`",
    "tf32": "sgemm, `tf32`",
    "f16": "hgemm",
    "bf16": "bfloat16",
    "f64": "dgemm",
    "c32": "cgemm",
    "c64": "zgemm",
}


def split_by(rows: Rows, column: str) -> dict[str, Rows]:
    parts = defaultdict(list)
    for each in rows:
        parts[each[column]].append(each)
    return dict(parts)


def mean(rows: Rows) -> str:
    return f"{geometric_mean(float(each['ratio']) for each in rows):.2f}"


def worst(rows: Rows) -> str:
    return f"{min(float(each['ratio']) for each in rows):.2f}"


def shapes(rows: Rows) -> list[str]:
    groups = {"large": ["seed", "large"], "medium": ["medium"], "skinny": ["skinny"]}
    lines = [head("routine", *groups, "all", "worst")]
    for mode, own in split_by(rows, "mode").items():
        means = (mean([r for r in own if r["group"] in names]) for names in groups.values())
        lines.append(row(ROUTINES[mode], *means, mean(own), worst(own)))
    return lines


def means_and_worst(parts: dict[str, Rows]) -> list[str]:
    return [
        head("", *parts),
        row("mean", *map(mean, parts.values())),
        row("worst", *map(worst, parts.values())),
    ]


def by_routine(rows: Rows) -> list[str]:
    return means_and_worst({ROUTINES[mode]: own for mode, own in split_by(rows, "mode").items()})


def by_group(rows: Rows) -> list[str]:
    return means_and_worst(split_by(rows, "group"))


def kernels(rows: Rows) -> list[str]:
    """Each kernel for large shapes once, in the first mode that took it."""
    lines = [head("kernel", "mode", "TFLOP/s", "over cuBLAS")]
    for kernel, (first, *_) in split_by(rows, "kernel").items():
        if not kernel.endswith(("_thin", "_staged")):
            speed, ratio = float(first["tflops"]), float(first["ratio"])
            lines.append(row(f"`{kernel}`", first["mode"], f"{speed:.0f}", f"{ratio:.2f}"))
    return lines


def errors(rows: Rows) -> list[str]:
    """In norm at k = 4096, and the default mode's largest share of the bound at any k."""
    methods = ["fp32", "strict", "tf32", "cuBLAS"]
    lines = [head("data", *methods, "of the bound")]
    for data, own in split_by(rows, "data").items():
        in_norm = {r["method"]: float(r["in_norm"]) for r in reversed(own) if r["k"] == "4096"}
        if in_norm:
            share = max(float(r["of_bound"]) for r in own if r["method"] == "fp32")
            lines.append(row(data, *(f"{in_norm[m]:.1e}" for m in methods), f"{share:.2f}"))
    return lines
