"""Times the scripts of scripts.py alone and under `fastgemm run`."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from scripts import SCRIPTS
from table import head, milliseconds, print_row


def measure(prefix: Sequence[str], name: str, runs: int | None) -> tuple[float, str]:
    """The seconds from start to exit, and the time of each run."""
    command = [*prefix, sys.executable, str(Path(__file__).with_name("scripts.py")), name]
    command += [str(runs)] if runs else []
    start = time.perf_counter()
    times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return time.perf_counter() - start, ", ".join(map(milliseconds, times))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of fastgemm")
    parser.add_argument("scripts", nargs="*", help=f"some of {', '.join(SCRIPTS)}; by default, all")
    parser.add_argument("--runs", type=int, help="of its work; by default 4 of a product, else 2")
    parser.add_argument("--warm", action="store_true", help="use fastgemm run --warm")
    arguments = parser.parse_args()
    for name in set(arguments.scripts) - set(SCRIPTS):
        parser.error(f"{name} is no script")
    under = [arguments.command, "run", *["--warm"] * arguments.warm, "--"]
    print(head("script", "each call alone, ms", "under fastgemm", "speed-up, start to exit"))
    for name in arguments.scripts or SCRIPTS:
        (before, theirs), (after, ours) = (measure(p, name, arguments.runs) for p in ([], under))
        print_row(name, theirs, ours, f"{before / after:.2f}")


if __name__ == "__main__":
    main()
