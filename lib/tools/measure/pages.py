"""Writes what figures.py has measured into the docs: pages.py RESULTS DOCS

A page has a place for each part, between <!-- figures: PART --> and <!-- end -->. A part that
is not among the results keeps its table.
"""

import csv
import re
import sys
from functools import partial
from pathlib import Path

import summaries
from table import lines_of_tables

PLACE = re.compile(r"(<!-- figures: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
# The other parts print their own tables.
FROM_CSV = {
    "shapes": summaries.shapes,
    "random_shapes": summaries.by_routine,
    "real_data": summaries.by_group,
    "mixed_data": summaries.by_group,
    "kernels": summaries.kernels,
    "errors": summaries.errors,
}


def read_rows(results: Path, part: str) -> summaries.Rows:
    with (results / f"{part}.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def filled(results: Path, place: re.Match[str]) -> str:
    start, part, end = place.groups()
    gpu = results / f"{part}.gpu"
    if not gpu.exists():
        return place[0]
    if part in FROM_CSV:
        table = "\n".join(FROM_CSV[part](read_rows(results, part)))
    else:
        table = "\n".join(lines_of_tables((results / f"{part}.txt").read_text("utf-8")))
    return f"{start}{table}\n\n*{gpu.read_text('utf-8').strip()}*\n{end}"


def write_tables(results: Path, docs: Path) -> None:
    for page in docs.rglob("*.md"):
        page.write_text(PLACE.sub(partial(filled, results), page.read_text("utf-8")), "utf-8")


def draw_plots(results: Path, docs: Path) -> None:
    import plots  # only this needs Matplotlib

    if (results / "shapes.gpu").exists():
        plots.speed(read_rows(results, "shapes"), docs / "speed.svg")
    if (results / "errors.gpu").exists():
        plots.errors(read_rows(results, "errors"), docs / "internals/errors.svg")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    write_tables(*map(Path, sys.argv[1:]))
    draw_plots(*map(Path, sys.argv[1:]))
