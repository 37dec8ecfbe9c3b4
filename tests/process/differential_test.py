"""Seeded random programs behave alike alone and under preload, over each of several BLAS.

FASTGEMM_TEST_CALLS asks for more calls, and FASTGEMM_TEST_SEED gives the first seed.
"""

import argparse
import os
import subprocess
import sysconfig
from pathlib import Path

from preloading import count_calls, skip, skip_without_gpu

LIBRARIES = Path("/usr/lib") / (sysconfig.get_config_var("MULTIARCH") or "")
FOLDERS = {"openblas": "openblas-pthread", "netlib": "blas", "blis": "blis-pthread"}
CALLS_FOR_EACH_SEED = 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=lambda path: Path(path).resolve())
    parser.add_argument("program", type=lambda path: Path(path).resolve())
    parser.add_argument("blas", choices=FOLDERS)
    parser.add_argument("device", choices=["auto", "gpu"])
    arguments = parser.parse_args()
    folder = LIBRARIES / FOLDERS[arguments.blas]
    if not (folder / "libblas.so.3").exists():
        skip(f"{folder} has no libblas.so.3")
    if arguments.device == "gpu":
        skip_without_gpu(arguments.library)
    seeds = 1 + int(os.environ.get("FASTGEMM_TEST_CALLS", 6000)) // CALLS_FOR_EACH_SEED
    command = [arguments.program, os.environ.get("FASTGEMM_TEST_SEED", "1"), str(seeds)]

    def run(**variables):
        environment = {
            "LD_LIBRARY_PATH": f"{folder}:{os.environ.get('LD_LIBRARY_PATH', folder)}",
            "OPENBLAS_NUM_THREADS": "1",
        } | variables
        result = subprocess.run(
            command, env=os.environ | environment, capture_output=True, text=True
        )
        assert result.returncode == 0, (
            result.returncode,
            result.stdout[-200:],
            result.stderr[-999:],
        )
        return result.stdout.splitlines(), result.stderr

    preload = {"LD_PRELOAD": str(arguments.library), "FASTGEMM_DEVICE": arguments.device}
    expected, _ = run()
    assert len(set(line.split()[-1] for line in expected)) == seeds
    for log in ("0", "1"):
        seen, messages = run(**preload, FASTGEMM_LOG=log)
        differing = [
            line.split(":")[0] for line, other in zip(expected, seen, strict=True) if line != other
        ]
        assert not differing, f"{len(differing)} of {seeds} seeds differ, first {differing[0]}"
    calls = count_calls(messages)
    assert {routine for routine, _ in calls} == {"sgemm_", "ssyrk_", "cblas_sgemm", "cblas_ssyrk"}
    assert any(kernel != "host" for _, kernel in calls) == (arguments.device == "gpu")
    print(f"{sum(calls.values())} valid calls over {arguments.blas}")


if __name__ == "__main__":
    main()
