"""The fitter, on a sweep that the cost model itself makes up: fit_test.py BUILD"""

import csv
import itertools
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from preloading import python_with

ROOT = Path(__file__).resolve().parents[2]
FIT = ROOT / "lib/tools/fit"
BUILD = Path(sys.argv[1])
KERNELS = ["wgmma_f16_128x256x64", "wgmma_f16_64x64x64"]


def write_sweep(path, times, kernels=KERNELS, sm=90):
    gpu = {"memory": "device", "sm": sm, "multiprocessors": 132, "ghz": 1.98, "gb_per_s": 3350}
    sizes = [256, 1000, 4096]
    rows = [
        {"kernel": kernel, "m": m, "n": n, "k": k, "split_k": slices, "us": next(times)}
        | {"transa": "N", "transb": "T", "batch": 1, "mode": "f16"}
        | gpu
        for kernel, m, n, k, slices in itertools.product(kernels, sizes, sizes, sizes, [1, 2])
    ]
    with open(path, "w", newline="") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)


def main(sweep):
    sys.path.insert(0, str(FIT))
    from cost_model import CostModel
    from header import write_header
    from parameters import ALL_SHARED, KERNEL, PASS, SHARED

    fields = re.findall(r"^  double (\w+) =", (ROOT / "lib/plan/costs.h").read_text(), re.M)
    assert fields == [parameter.name for parameter in KERNEL + PASS + SHARED]

    write_sweep(sweep, itertools.repeat(1))
    model = CostModel(BUILD / "lib/tools/fit/libfastgemm-cost-model.so", [sweep])
    kept = model.constants(fitted=True)
    before = (ROOT / "lib/plan/fitted_costs.h").read_text()
    assert write_header(model.kernels, kept.tolist(), 90, before) == before

    def place_of(kernel):
        first = len(ALL_SHARED) + model.kernels.index(kernel) * len(KERNEL)
        return slice(first, first + len(KERNEL))

    truth = kept.copy()
    for kernel, efficiency in zip(KERNELS, (0.35, 0.2), strict=True):
        truth[place_of(kernel)] = model.constants(fitted=False)[place_of(kernel)]
        truth[place_of(kernel).start + 1] = efficiency
    write_sweep(sweep, iter(model.predict(truth)))
    command = [sys.executable, FIT / "fit.py", sweep, "--build", BUILD, "--only", "wgmma"]
    after = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    changed = [line for line in after.splitlines() if line not in before]
    assert [line.split('"')[1] for line in changed] == KERNELS
    found = kept.copy()
    for kernel, line in zip(KERNELS, changed, strict=True):
        values = [float(text) for text in line.split("{")[2].strip("},").split(",")]
        assert all(p.low <= value <= p.high for p, value in zip(KERNEL, values, strict=True))
        found[place_of(kernel)] = values

    def worst_error(constants):
        return abs(model.predict(constants) / model.predict(truth) - 1).max()

    assert worst_error(found) < 0.1 and worst_error(kept) > 0.5, worst_error(found)

    # Another GPU gets rows of its own, and a later fit on Hopper keeps them.
    write_sweep(sweep, itertools.repeat(100), ["mma_f16_64x64x64"], sm=86)
    command = [sys.executable, FIT / "fit.py", sweep, "--build", BUILD, "--steps", "3"]
    assert "--rates" in subprocess.run(command, capture_output=True, text=True).stderr
    command += ["--rates", "as measured: fma 128, mma 256, wgmma 0, fma64 2, mma64 2"]
    both = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert '{86, "mma_f16_64x64x64"' in both and '{86, "wgmma' not in both
    assert [line for line in both.splitlines() if "{86, " not in line] == before.splitlines()
    assert write_header(model.kernels, kept.tolist(), 90, both) == both


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(subprocess.call([python_with("scipy"), __file__, BUILD, "--here"]))
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "sweep.csv")
