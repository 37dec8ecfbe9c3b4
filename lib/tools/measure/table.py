"""Markdown tables, which read well in a terminal and go into the docs as they are."""

from collections.abc import Iterable


def row(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def head(*titles: str) -> str:
    return row(*titles) + "\n" + "|" + "---|" * len(titles)


def print_row(*cells: object) -> None:
    print(row(*cells), flush=True)


def lines_of_tables(text: str) -> Iterable[str]:
    return (line for line in text.splitlines() if line.startswith("|"))


def milliseconds(seconds: float) -> str:
    return f"{1e3 * seconds:.3g}" if seconds < 0.1 else f"{1e3 * seconds:.0f}"
