"""Writes the constants as lib/plan/fitted_costs.h."""

from collections.abc import Iterable, Sequence

from parameters import ALL_SHARED, KERNEL, PASS, PASSES, SHARED

TEMPLATE = """\
// Written by lib/tools/fit/fit.py; docs/performance.md says how to write it again.
#pragma once

#include "plan/costs.h"

namespace fastgemm {{

struct FittedKernel {{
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


def write_header(kernels: Sequence[str], constants: Sequence[float]) -> str:
    values = iter(constants)
    lines = [f".{name} = {{{designated((p.name for p in PASS), values)}}}" for name in PASSES]
    lines += [designated([parameter.name], values) for parameter in SHARED]

    rows = ["  //" + " " * 32 + "  ".join(parameter.name for parameter in KERNEL) + "\n"]
    for row, kernel in enumerate(kernels):
        own = constants[len(ALL_SHARED) + row * len(KERNEL) :]
        cells = (f"{value:{len(p.name)}.4g}" for p, value in zip(KERNEL, own, strict=False))
        if "_bf16_" not in kernel:
            label = f'{{"{kernel}",'
            rows.append(f"  {label:33}{{{', '.join(cells)}}}}},\n")
    return TEMPLATE.format(shared="".join(f"  {line},\n" for line in lines), kernels="".join(rows))
