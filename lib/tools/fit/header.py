"""Writes the constants as lib/plan/fitted_costs.h."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from parameters import ALL_SHARED, KERNEL, PASS, PASSES, SHARED

HEADER = Path(__file__).resolve().parents[2] / "plan/fitted_costs.h"
TEMPLATE = """\
// Written by lib/tools/fit/fit.py; docs/performance.md says how to write it again.
#pragma once

#include "plan/costs.h"

namespace fastgemm {{

struct FittedKernel {{
  int sm;  // of the GPUs on which it was fitted
  std::string_view name;
  KernelCost cost;
}};

// clang-format off
inline constexpr SharedCosts kFittedShared{{
{shared}}};

// A bfloat16 kernel takes the constants of its FP16 twin.
inline constexpr FittedKernel kFittedKernels[] = {{
{kernels}}};
// clang-format on

}}  // namespace fastgemm
"""


def designated(names: Iterable[str], values: Iterable[float]) -> str:
    return ", ".join(f".{name} = {value:.4g}" for name, value in zip(names, values, strict=False))


def write_header(kernels: Sequence[str], constants: Sequence[float], sm: int, old: str) -> str:
    """Replaces the rows of this `sm`, and keeps the others of the `old` header."""
    values = iter(constants)
    lines = [f".{name} = {{{designated((p.name for p in PASS), values)}}}" for name in PASSES]
    lines += [designated([parameter.name], values) for parameter in SHARED]

    rows = [row for row in re.findall(r"^  {\d+, .*\n", old, re.M) if gpu_of(row) != sm]
    for place, kernel in enumerate(kernels):
        own = constants[len(ALL_SHARED) + place * len(KERNEL) :]
        cells = (f"{value:{len(p.name)}.4g}" for p, value in zip(KERNEL, own, strict=False))
        if "_bf16_" not in kernel and (sm == 90 or not kernel.startswith("wgmma")):
            label = f'{{{sm}, "{kernel}",'
            rows.append(f"  {label:37}{{{', '.join(cells)}}}}},\n")
    titles = "  //" + " " * 36 + "  ".join(parameter.name for parameter in KERNEL) + "\n"
    return TEMPLATE.format(
        shared="".join(f"  {line},\n" for line in lines),
        kernels=titles + "".join(sorted(rows, key=gpu_of)),
    )


def gpu_of(row: str) -> int:
    return int(row.lstrip(" {").split(",")[0])
