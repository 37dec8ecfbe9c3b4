// The kernels that a user asks for by name, in FASTGEMM_KERNEL or in a call's options.
#pragma once

#include <optional>
#include <string_view>

#include "kernels/catalog.h"
#include "kernels/residues/names.h"

namespace fastgemm {

// One kernel, a family, or a family and a format, as in "wgmma_f16". The default admits all.
struct KernelFilter {
  std::string_view name{};  // a listed name or the start of one, so it outlives any call

  static KernelFilter only(const KernelSpec& spec) { return {c_name_of(spec)}; }

  bool restricts() const { return !name.empty(); }

  bool matches(std::string_view kernel) const;
  template <class Kernel>
  bool admits(const Kernel& kernel) const {
    return !restricts() || matches(c_name_of(kernel));
  }

  // Whether it names a kernel that can compute the problem.
  bool chooses_for(const Problem& problem) const;
};

// A name that is not listed selects its family and format, or else its family. So the name of a
// kernel that has been removed stays valid.
std::optional<KernelFilter> parse_kernel_filter(std::string_view text);

// For messages: what parse_kernel_filter accepts.
inline constexpr std::string_view kKernelFilterChoices =
    "simt, wmma, mma, wgmma, residues, or a kernel that `fastgemm info` lists";

}  // namespace fastgemm
