// The one list of kernels, which the planner, the tests, the benchmark and `fastgemm info` read.
// No kernel's source includes it, so a new row rebuilds only the kernels of its own folder.
#pragma once

#include <string>

#include "kernels/bf16x6/rows.h"
#include "kernels/mma/rows.h"
#include "kernels/simt/rows.h"
#include "kernels/staged/rows.h"
#include "kernels/thin/rows.h"
#include "kernels/wgmma/rows.h"
#include "kernels/wmma/rows.h"

namespace fastgemm {

template <class... Rows>
constexpr auto join_rows() {
  std::array<KernelSpec, (Rows::kAll.size() + ...)> all{};
  auto end = all.begin();
  ((end = std::copy(Rows::kAll.begin(), Rows::kAll.end(), end)), ...);
  return all;
}

inline constexpr auto kCatalog =
    join_rows<SimtRows, ThinRows, WmmaRows, MmaRows, StagedRows, WgmmaRows, Bf16x6Rows>();

// `spec` must be one of kCatalog's own rows, here and below.
inline std::size_t row_of(const KernelSpec& spec) {
  return static_cast<std::size_t>(&spec - kCatalog.data());
}

// For example "wgmma_f16_128x256x64" or "simt_f32_32x1x512_dot".
const char* c_name_of(const KernelSpec& spec);
inline std::string name_of(const KernelSpec& spec) { return c_name_of(spec); }

// Null for any other name.
const KernelSpec* find_kernel(std::string_view name);

// At the peak rate of its instructions, in products of its own inputs.
double multiply_adds_per_cycle(const KernelSpec& spec, const Rates& rates);

bool runs_on(const KernelSpec& spec, const DeviceInfo& device);

// Whether the kernel takes the problem's type and keeps the promise of its math mode. A real kernel
// takes the complex type that is made of its own.
bool serves(const KernelSpec& spec, const Problem& problem);

}  // namespace fastgemm
