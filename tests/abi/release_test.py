"""Every kernel name of a release still works: release_test.py FASTGEMM PROGRAM cpu|gpu"""

import subprocess
import sys
from pathlib import Path

from preloading import run_for_log, skip_without_gpu

FASTGEMM, PROGRAM = (Path(path).resolve() for path in sys.argv[1:3])
NAMES = (Path(__file__).parent / "released_kernels.txt").read_text().split()


INFO = subprocess.run([FASTGEMM, "info"], capture_output=True, text=True, check=True).stdout
KERNELS = INFO.partition("\nkernels\n")[2].splitlines()


def successor(name):
    """The name if it is listed, or else its longest listed prefix."""
    listed = [line.split()[0] for line in KERNELS]
    family, format_, *_ = name.split("_")
    if name in listed:
        return name
    return (
        f"{family}_{format_}"
        if any(x.startswith(f"{family}_{format_}_") for x in listed)
        else family
    )


def kernels_that_ran(*names, **variables):
    output, log = run_for_log([PROGRAM, *names], variables)
    assert "ignoring" not in log, log
    return output.decode().split()


def check_on_the_cpu():
    assert len(NAMES) == 133
    assert kernels_that_ran(*NAMES, FASTGEMM_DEVICE="cpu") == ["host"] * len(NAMES)
    for name in NAMES:
        command = [FASTGEMM, "run", "--kernel", name, "--", FASTGEMM, "info"]
        info, _ = run_for_log(command, {"CUDA_VISIBLE_DEVICES": ""})
        assert f"FASTGEMM_KERNEL={successor(name)}\n" in info.decode(), name
    # With no GPU, a name that is understood gets as far as asking for one.
    command = [FASTGEMM, "bench", "8x8x8", "--kernel", ",".join(NAMES)]
    result = subprocess.run(command, env={"CUDA_VISIBLE_DEVICES": ""}, capture_output=True)
    assert b"needs a GPU" in result.stderr, result.stderr


def check_on_the_gpu():
    skip_without_gpu(FASTGEMM.parent / "libfastgemm.so")
    runnable = [line.split()[0] for line in KERNELS if "runs on device 0" in line]
    # The program multiplies only FP32 and 16-bit values.
    names = [name for name in NAMES if name.split("_")[1] not in ("f64", "c32", "c64")]
    names = [name for name in names if any(x.startswith(successor(name)) for x in runnable)]
    for name, ran in zip(names, kernels_that_ran(*names), strict=True):
        is_successor = name not in runnable and ran.startswith(successor(name) + "_")
        assert ran == name or is_successor, (name, ran)
    assert names
    assert kernels_that_ran("", FASTGEMM_KERNEL="mma_split_128x128x32")[0].startswith("mma_")


if __name__ == "__main__":
    check_on_the_gpu() if sys.argv[3] == "gpu" else check_on_the_cpu()
