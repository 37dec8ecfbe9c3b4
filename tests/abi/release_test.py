"""Every kernel name of release 0.1.0 still works: release_test.py FASTGEMM PROGRAM cpu|gpu"""

import subprocess
import sys
from pathlib import Path

from preloading import run_for_log, skip_without_gpu

FASTGEMM, PROGRAM = (Path(path).resolve() for path in sys.argv[1:3])
NAMES = (Path(__file__).parent / "released_kernels.txt").read_text().split()


def successor(name):
    return name.replace("_split_", "_f16x3_")


def kernels_that_ran(*names, **variables):
    output, log = run_for_log([PROGRAM, *names], variables)
    assert "ignoring" not in log, log
    return output.decode().split()


def check_on_the_cpu():
    assert len(NAMES) == 74
    assert kernels_that_ran(*NAMES, FASTGEMM_DEVICE="cpu") == ["host"] * len(NAMES)
    for name in NAMES:
        command = [FASTGEMM, "run", "--kernel", name, "--", FASTGEMM, "info"]
        info, _ = run_for_log(command, {"CUDA_VISIBLE_DEVICES": ""})
        assert f"FASTGEMM_KERNEL={successor(name)}\n" in info.decode(), name
    # With no card, a name that is understood gets as far as asking for one.
    command = [FASTGEMM, "bench", "8x8x8", "--kernel", ",".join([*NAMES, "wgmma_split*"])]
    result = subprocess.run(command, env={"CUDA_VISIBLE_DEVICES": ""}, capture_output=True)
    assert b"needs a GPU" in result.stderr, result.stderr


def check_on_the_gpu():
    skip_without_gpu(FASTGEMM.parent / "libfastgemm.so")
    info = subprocess.run([FASTGEMM, "info"], capture_output=True, text=True, check=True).stdout
    runnable = {line.split()[0] for line in info.splitlines() if "runs on device 0" in line}
    names = [name for name in NAMES if successor(name) in runnable]
    assert kernels_that_ran(*names) == [successor(name) for name in names] != []
    for name in [name for name in names if "_split_" in name][:2]:
        assert kernels_that_ran("", FASTGEMM_KERNEL=name) == [successor(name)]


if __name__ == "__main__":
    check_on_the_gpu() if sys.argv[3] == "gpu" else check_on_the_cpu()
