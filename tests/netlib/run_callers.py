"""Runs LAPACK's linear-equation tests and ScaLAPACK's of Level 3, with the library preloaded."""

import argparse
import re
import shutil
import tempfile
from pathlib import Path

from preloading import run_logged, skip, skip_without_gpu

# In LAPACK's input: one size, one count of right-hand sides, one block size and one rank.
SHORT_SIZES = ["1", "21", "1", "21", "1", "3", "1", "10", "1", "1", "50"]
# Its paths that spend their time in Level 3.
SHORT_PATHS = {"GE", "GB", "PO", "PS", "PB", "TR", "QR", "LQ"}


def run_lapack(arguments, letter, variables):
    folder = arguments.libraries / "lapack"
    if not (folder / f"xlintst{letter}").exists():
        skip(f"LAPACK's testers are not in {folder}")
    lines = (folder / f"{letter}test.in").read_text().splitlines(keepends=True)
    if not arguments.whole:
        lines[1:12] = [line + "\n" for line in SHORT_SIZES]
        lines[16:] = [line for line in lines[16:] if line[1:3] in SHORT_PATHS]
    output, calls = run_logged(
        [folder / f"xlintst{letter}"],
        variables | {"LD_LIBRARY_PATH": folder},
        input="".join(lines).encode(),
    )
    report = output.decode()
    # Debian's tester fails xLATRS3, of the triangular path, without fastgemm too.
    assert set(re.findall(r"^ *.(\w+).*\bfail", report, re.MULTILINE)) <= {"TR"}, report
    assert set(re.findall(r"^ .(\w+).*test\( ?\d+\)=", report, re.MULTILINE)) <= {"LATRS3"}, report
    assert report.count("passed the threshold") > 8 and "End of tests" in report, report
    return calls


def run_pblas(arguments, letter, variables):
    folder = arguments.libraries / "scalapack/openmpi-tests/PBLAS"
    if not (folder / f"{letter}pb3tst").exists() or not shutil.which("mpirun"):
        skip(f"ScaLAPACK's testers are not in {folder}")
    settings = [f"{name}={value}" for name, value in variables.items()]
    mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "4"]
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / f"P{letter.upper()}BLAS3TST.dat", scratch)
        command = [*mpirun, "env", *settings, folder / f"{letter}pb3tst"]
        output, calls = run_logged(command, {}, cwd=scratch)
    report = output.decode()
    # The summary has each routine's total, and then how many passed, failed and were skipped.
    rows = re.findall(r"^ +\| +P\w+ +(\d+) +(\d+) +(\d+) +(\d+)", report, re.MULTILINE)
    assert len(rows) >= 8 and all(total == passed != "0" for total, passed, _, _ in rows), report
    return calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=lambda path: Path(path).resolve())
    parser.add_argument("libraries", type=lambda path: Path(path).resolve(), help="holds lapack/")
    parser.add_argument("caller", choices=["lapack", "pblas"])
    parser.add_argument("--device", choices=["cpu", "gpu", "emulated"], default="cpu")
    parser.add_argument("--types", default="sdcz", help="their letters")
    parser.add_argument("--whole", action="store_true", help="run LAPACK's input as it is")
    arguments = parser.parse_args()
    if arguments.device == "gpu":
        skip_without_gpu(arguments.library)
    variables = {
        "LD_PRELOAD": arguments.library,
        "FASTGEMM_DEVICE": "cpu" if arguments.device == "cpu" else "gpu",
        "FASTGEMM_TEST_LEAF": 8,
        "OPENBLAS_NUM_THREADS": 1,
    }
    for letter in arguments.types:
        calls = (run_lapack if arguments.caller == "lapack" else run_pblas)(
            arguments, letter, variables
        )
        print(dict(calls))
        wanted = "host" if arguments.device == "cpu" else "_"
        served = {routine for routine, kernel in calls if wanted in kernel}
        stems = ["gemm", "trsm"]
        if arguments.caller == "lapack":
            stems += ["trmm", "syrk" if letter in "sd" else "herk"]
        assert {f"{letter}{stem}_" for stem in stems} <= served


if __name__ == "__main__":
    main()
