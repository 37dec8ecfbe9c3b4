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
THEIR_LOOP = "wgmma_f16"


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
    from parameters import ALL_SHARED, LOOP, PASS, SHARED

    fields = re.findall(r"^  double (\w+) =", (ROOT / "lib/plan/costs.h").read_text(), re.M)
    assert fields == [parameter.name for parameter in LOOP + PASS + SHARED]

    write_sweep(sweep, itertools.repeat(1))
    model = CostModel(BUILD / "lib/tools/fit/libfastgemm-cost-model.so", [sweep])
    kept = model.constants(fitted=True)
    before = (ROOT / "lib/plan/fitted_costs.h").read_text()
    assert write_header(model.loops, kept.tolist(), 90, before) == before

    first = len(ALL_SHARED) + model.loops.index(THEIR_LOOP) * len(LOOP)
    place = slice(first, first + len(LOOP))
    truth = kept.copy()
    truth[place] = model.constants(fitted=False)[place]
    truth[first + 1] = 0.3  # its efficiency
    write_sweep(sweep, iter(model.predict(truth)))
    command = [sys.executable, FIT / "fit.py", sweep, "--build", BUILD, "--only", "wgmma"]
    after = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    (changed,) = [line for line in after.splitlines() if line not in before]
    assert changed.split('"')[1] == THEIR_LOOP
    values = [float(text) for text in changed.split("{")[2].strip("},").split(",")]
    assert all(p.low <= value <= p.high for p, value in zip(LOOP, values, strict=True))
    found = kept.copy()
    found[place] = values

    def worst_error(constants):
        return abs(model.predict(constants) / model.predict(truth) - 1).max()

    assert worst_error(found) < 0.1 and worst_error(kept) > 0.5, worst_error(found)

    # Another GPU gets rows of its own, and a later fit on Hopper keeps them.
    write_sweep(sweep, itertools.repeat(100), ["mma_f16_64x64x64"], sm=86)
    command = [sys.executable, FIT / "fit.py", sweep, "--build", BUILD, "--steps", "3"]
    assert "--rates" in subprocess.run(command, capture_output=True, text=True).stderr
    command += ["--rates", "as measured: fma 128, mma 256, wgmma 0, fma64 2, mma64 2"]
    both = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert '{86, "mma_f16"' in both and '{86, "wgmma' not in both
    assert [line for line in both.splitlines() if "{86, " not in line] == before.splitlines()
    assert write_header(model.loops, kept.tolist(), 90, both) == both


if __name__ == "__main__":
    if len(sys.argv) == 2:
        sys.exit(subprocess.call([python_with("scipy"), __file__, BUILD, "--here"]))
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder) / "sweep.csv")
