"""Times the scripts of scripts.py alone, under `fastgemm run`, and with `--warm` too."""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from scripts import SCRIPTS


def measure(prefix: Sequence[str], name: str, runs: int) -> str:
    command = [
        *prefix,
        sys.executable,
        str(Path(__file__).with_name("scripts.py")),
        name,
        str(runs),
    ]
    start = time.perf_counter()
    times = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    whole = time.perf_counter() - start
    return f"{whole:7.2f}  " + " ".join(f"{1e3 * each:7.1f}" for each in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", help="the path of fastgemm")
    parser.add_argument("scripts", nargs="*", help=f"some of {', '.join(SCRIPTS)}; by default, all")
    parser.add_argument("--runs", type=int, default=5, help="of its work, in each script")
    parser.add_argument("--warm", action="store_true", help="add a row for fastgemm run --warm")
    arguments = parser.parse_args()
    for name in set(arguments.scripts) - set(SCRIPTS):
        parser.error(f"{name} is no script")
    ways = {"alone": [], "run": [arguments.command, "run", "--"]}
    if arguments.warm:
        ways["--warm"] = [arguments.command, "run", "--warm", "--"]
    print(f"{'script':24} whole s  each run, ms")
    for name in arguments.scripts or SCRIPTS:
        for way, prefix in ways.items():
            print(f"{name:16} {way:7} {measure(prefix, name, arguments.runs)}", flush=True)


if __name__ == "__main__":
    main()
