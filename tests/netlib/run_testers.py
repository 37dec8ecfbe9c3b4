"""Runs netlib's own level 3 testers, unchanged, with the library preloaded."""

import argparse
import re
import tempfile
from pathlib import Path

from preloading import run_logged, skip, skip_without_gpu

# Netlib's stop at 9, and its arrays hold 65. Each set is cubed, and then run 81 times or more.
SIZES = {"cpu": [0, 1, 2, 3, 9, 33, 65], "gpu": [0, 1, 7, 33, 65], "emulated": [0, 1, 19]}


def make_input(template, sizes):
    """Netlib's input with our sizes."""
    lines = []
    for line in template.read_text().splitlines():
        if line.endswith("NUMBER OF VALUES OF N"):
            line = str(len(sizes))
        elif line.endswith("VALUES OF N"):
            line = " ".join(map(str, sizes))
        lines.append(line + "\n")
    return "".join(lines)


def run_tester(arguments, tester, template, symbols, computational_tests):
    """`symbols` maps the tester's name for each routine to the one in our log."""
    with tempfile.TemporaryDirectory() as folder:
        output, calls = run_logged(
            [arguments.testers / tester],
            {
                "LD_PRELOAD": arguments.library,
                "LD_LIBRARY_PATH": arguments.testers,
                "FASTGEMM_DEVICE": "cpu" if arguments.device == "cpu" else "gpu",
                "FASTGEMM_TEST_LEAF": 8,
            }
            | ({"FASTGEMM_HOST_BLAS": arguments.host_blas} if arguments.host_blas else {}),
            input=make_input(arguments.testers / template, SIZES[arguments.device]).encode(),
            cwd=folder,
        )
        report = output.decode() + "".join(file.read_text() for file in Path(folder).glob("*.out"))
    print(report, dict(calls), sep="\n")

    # The testers exit 0 whatever they find.
    assert not re.search("FAIL|FATAL|SUSPECT|ABANDONED", report)
    for name, symbol in symbols.items():
        assert re.search(rf"{name} +PASSED THE TESTS OF ERROR-EXITS", report), name
        counts = re.findall(rf"{name} +PASSED THE .*COMPUTATIONAL TESTS \( *(\d+) CALLS", report)
        assert len(counts) == computational_tests, name
        made = sum(map(int, counts))
        logged = sum(count for (routine, _), count in calls.items() if routine == symbol)
        assert logged == made > 0, f"{made} calls of {symbol} were made, and {logged} reached us"
        on_gpu = logged - calls[symbol, "host"]
        if arguments.device == "cpu":
            assert on_gpu == 0, symbol
        elif symbol.rstrip("_").endswith("gemm"):
            # All but the empty products and the third that have alpha = 0.
            share = (1 - 1 / len(SIZES[arguments.device])) ** 3 * 2 / 3
            assert on_gpu >= round(made * share), f"{on_gpu} of {made} {symbol} ran on the GPU"
        else:
            assert on_gpu > 0, f"no {symbol} ran on the GPU"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=lambda path: Path(path).resolve())
    parser.add_argument("testers", type=lambda path: Path(path).resolve(), help="holds xblat3s")
    parser.add_argument("--device", choices=SIZES, default="cpu")
    parser.add_argument("--types", default="sdcz", help="their letters")
    parser.add_argument("--host-blas", help="one with gemm alone makes the CPU recurse too")
    arguments = parser.parse_args()
    if not (arguments.testers / "xblat3s").exists():
        skip(f"netlib's testers are not in {arguments.testers}")
    if arguments.device == "gpu":
        skip_without_gpu(arguments.library)

    for letter in arguments.types:
        stems = "gemm symm trmm trsm syrk syr2k" + " hemm herk her2k" * (letter in "cz")
        routines = [letter + stem for stem in stems.split()]
        fortran = {routine.upper(): f"{routine}_" for routine in routines}
        cblas = {f"cblas_{routine}": f"cblas_{routine}" for routine in routines}
        run_tester(arguments, f"xblat3{letter}", f"{letter}blat3.in", fortran, 1)
        run_tester(arguments, f"x{letter}cblat3", f"{letter}in3", cblas, 2)


if __name__ == "__main__":
    main()
