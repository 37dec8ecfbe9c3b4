"""Writes the constants as lib/plan/fitted_costs.h."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from parameters import ALL_SHARED, LOOP, PASS, PASSES, SHARED

HEADER = Path(__file__).resolve().parents[2] / "plan/fitted_costs.h"
TEMPLATE = """\
// Written by lib/tools/fit/fit.py; docs/internals/planner.md says how to write it again.
#pragma once

#include "plan/costs.h"

namespace fastgemm {{

struct FittedLoop {{
  int sm;  // of the GPUs on which it was fitted
  std::string_view name;
  LoopCost cost;
}};

// clang-format off
inline constexpr SharedCosts kFittedShared{{
{shared}}};

inline constexpr FittedLoop kFittedLoops[] = {{
{loops}}};
// clang-format on

}}  // namespace fastgemm
"""


def designated(names: Iterable[str], values: Iterable[float]) -> str:
    return ", ".join(f".{name} = {value:.4g}" for name, value in zip(names, values, strict=False))


def write_header(loops: Sequence[str], constants: Sequence[float], sm: int, old: str) -> str:
    """Replaces the rows of this `sm`, and keeps the others of the `old` header."""
    values = iter(constants)
    lines = [f".{name} = {{{designated((p.name for p in PASS), values)}}}" for name in PASSES]
    lines += [designated([parameter.name], values) for parameter in SHARED]

    rows = [row for row in re.findall(r"^  {\d+, .*\n", old, re.M) if gpu_of(row) != sm]
    for place, loop in enumerate(loops):
        own = constants[len(ALL_SHARED) + place * len(LOOP) :]
        cells = (f"{value:{len(p.name)}.4g}" for p, value in zip(LOOP, own, strict=False))
        if sm == 90 or not loop.startswith("wgmma"):
            label = f'{{{sm}, "{loop}",'
            rows.append(f"  {label:28}{{{', '.join(cells)}}}}},\n")
    titles = "  //" + " " * 27 + "  ".join(parameter.name for parameter in LOOP) + "\n"
    return TEMPLATE.format(
        shared="".join(f"  {line},\n" for line in lines),
        loops=titles + "".join(sorted(rows, key=gpu_of)),
    )


def gpu_of(row: str) -> int:
    return int(row.lstrip(" {").split(",")[0])
