"""The library's cost model, and the benchmark's measurements to hold it against."""

import csv
import ctypes
import itertools
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from parameters import ALL_SHARED, LOOP

Floats: TypeAlias = NDArray[np.float64]
SHAPE = ("transa", "transb", "m", "n", "k", "batch")
RATES = ("fma", "mma", "fma64", "mma64", "wgmma")  # in the order of lib/plan/gpu_profile.h
HOPPER = 90
HOPPER_SHARED_BYTES = 227 * 1024  # for sweeps without that column


class CostModel:
    """One in a process, since the module keeps the samples."""

    def __init__(self, module: Path, sweeps: Iterable[Path], rates: str = "") -> None:
        """`rates` is the line of `fastgemm info` that lists them; Hopper's need not be given."""
        self.rates = parse_rates(rates) if rates else None
        self.module = ctypes.CDLL(str(module.resolve()))
        self.module.loop_name.restype = ctypes.c_char_p
        names = (self.module.loop_name(ctypes.c_size_t(loop)) for loop in itertools.count())
        self.loops: list[str] = [name.decode() for name in itertools.takewhile(bool, names)]
        if self.module.count_constants() != len(ALL_SHARED) + len(LOOP) * len(self.loops):
            raise ValueError("parameters.py does not match lib/plan/costs.h")

        rows = [(self._add(row), row) for path in sweeps for row in read_rows(path)]
        kept = [(loop, row) for loop, row in rows if loop >= 0]
        if not kept:
            raise ValueError("no row comes from `fastgemm bench --kernel all --split-k sweep`")
        gpus = {int(row["sm"]) for _, row in kept}
        if len(gpus) != 1:
            raise ValueError("the sweeps come from several kinds of GPU; fit one at a time")
        self.sm = gpus.pop()
        if self.sm != HOPPER and not rates:
            raise ValueError(f"sm_{self.sm} needs --rates, as `fastgemm info` shows them")
        # For each sample: its main loop, its time, its machine, and the product that it ran.
        self.loop = np.array([loop for loop, _ in kept])
        self.microseconds = np.array([float(row["us"]) for _, row in kept])
        self.machine = numbered(row["gb_per_s"] for _, row in kept)
        self.product = numbered(
            " ".join(row.get(name, "") for name in ("gb_per_s", "mode", "beta", *SHAPE))
            for _, row in kept
        )

    def _add(self, row: dict[str, str]) -> int:
        if row["memory"] != "device":
            return -1
        loop: int = self.module.add_sample(
            row["kernel"].encode(),
            row["mode"].encode(),
            *(ctypes.c_bool(row[name] == "T") for name in SHAPE[:2]),
            *(ctypes.c_int64(int(row[name])) for name in (*SHAPE[2:], "split_k")),
            ctypes.c_bool(float(row.get("beta", 0)) != 0),
            *(int(row[name]) for name in ("sm", "multiprocessors")),
            int(row.get("shared_bytes", HOPPER_SHARED_BYTES)),
            *(ctypes.c_double(float(row[name])) for name in ("ghz", "gb_per_s")),
            None if self.rates is None else self.rates.ctypes,
        )
        return loop

    def constants(self, fitted: bool) -> Floats:
        """The library's fitted ones, or the defaults: the shared ones, and then each loop's."""
        values = np.empty(self.module.count_constants())
        self.module.get_constants(ctypes.c_bool(fitted), values.ctypes)
        return values

    def predict(self, constants: Floats, cpu_slowness: Floats | None = None) -> Floats:
        """`cpu_slowness` has a factor for each machine."""
        slowness = np.ones(len(self.loop)) if cpu_slowness is None else cpu_slowness[self.machine]
        times = np.empty(len(self.loop))
        self.module.predict(constants.ctypes, slowness.ctypes, times.ctypes)
        return times

    def fastest(self, times: Floats) -> NDArray[np.intp]:
        """For each product, the sample with the least of these times."""
        order = np.lexsort((times, self.product))
        return order[np.unique(self.product[order], return_index=True)[1]]

    def regrets(self, constants: Floats) -> Floats:
        """For each product, the measured time of the model's choice over that of the best plan."""
        chosen, best = self.fastest(self.predict(constants)), self.fastest(self.microseconds)
        return self.microseconds[chosen] / self.microseconds[best]


def parse_rates(text: str) -> Floats:
    given = dict(re.findall(r"(\w+) +([0-9.]+)", text))
    if missing := [name for name in RATES if name not in given]:
        raise ValueError(f"--rates has no number for {', '.join(missing)}")
    return np.array([float(given[name]) for name in RATES])


def read_rows(path: Path) -> list[dict[str, str]]:
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def numbered(keys: Iterable[str]) -> NDArray[np.intp]:
    return np.unique(list(keys), return_inverse=True)[1]
