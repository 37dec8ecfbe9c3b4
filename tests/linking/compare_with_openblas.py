"""Runs one program on OpenBLAS, preloaded, and linked with -lfastgemm alone; all must agree."""

import argparse
import math
from pathlib import Path

from preloading import run_logged, skip_without_gpu

# Of each row's norm. Two FP32 sums of 4096 terms differ by about 1e-6, and TF32 would give 3e-4.
TOLERANCE = 5e-6


def worst_row_difference(result, expected, n):
    ours, theirs = memoryview(result).cast("f"), memoryview(expected).cast("f")
    worst = 0
    for start in range(0, len(theirs), n):
        row = theirs[start : start + n].tolist()
        difference = math.dist(ours[start : start + n].tolist(), row) / math.hypot(*row)
        assert difference <= TOLERANCE, f"row {start // n} differs by {difference}"
        worst = max(worst, difference)
    return worst


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for path in ("library", "on_openblas", "on_fastgemm"):
        parser.add_argument(path, type=lambda text: Path(text).resolve())
    parser.add_argument("--gpu", action="store_true", help="a product that must go to the GPU")
    arguments = parser.parse_args()
    if arguments.gpu:
        skip_without_gpu(arguments.library)
    m, n, k = (4096, 8192, 4096) if arguments.gpu else (97, 131, 203)
    shape = [str(m), str(n), str(k)]
    repeats = 16 if arguments.gpu else 1  # the CPU takes the calls until the GPU has started

    expected, calls = run_logged([arguments.on_openblas, *shape, "1"], {})
    assert not calls, "the reference ran on fastgemm"
    assert len(expected) == m * n * 4

    for way, program, variables in (
        ("preloaded", arguments.on_openblas, {"LD_PRELOAD": arguments.library}),
        ("linked", arguments.on_fastgemm, {"LD_LIBRARY_PATH": arguments.library.parent}),
    ):
        result, calls = run_logged([program, *shape, str(repeats)], variables)
        assert sum(calls.values()) == repeats, f"{way}: the log shows {calls}"
        *_, (routine, kernel) = calls
        assert routine == "cblas_sgemm"
        assert (kernel != "host") == arguments.gpu, f"{way}: ran on {kernel}"
        difference = worst_row_difference(result, expected, n)
        print(f"{way}: {m} x {n} x {k} on {kernel}, within {difference:.1e} of OpenBLAS")


if __name__ == "__main__":
    main()
