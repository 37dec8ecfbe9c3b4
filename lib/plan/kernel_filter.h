// The kernels that a user asks for by name, in FASTGEMM_KERNEL or in a call's options.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "plan/catalog.h"
#include "plan/residue_kernels.h"

namespace fastgemm {

// One family or one kernel. The default admits all.
struct KernelFilter {
  std::optional<Family> family;
  const KernelSpec* kernel = nullptr;
  const char* residues = nullptr;  // the name of the residue scheme, or of one of its kernels

  bool restricts() const { return family.has_value() || kernel != nullptr || residues != nullptr; }
  bool admits(const KernelSpec& spec) const {
    return (!family || spec.family == *family) && (kernel == nullptr || kernel == &spec) &&
           residues == nullptr;
  }
  bool admits(ResidueKernel of_residues) const {
    return residues != nullptr ? std::string_view(c_name_of(of_residues)).starts_with(residues)
                               : !restricts();
  }
};

// A name, or the start of one, in lower case and as the catalog spells it today. Every name that a
// release has listed stays valid, and means that kernel's successor.
std::string current_kernel_name(std::string_view name);

std::optional<KernelFilter> parse_kernel_filter(std::string_view name);

// For messages: what parse_kernel_filter accepts.
inline constexpr std::string_view kKernelFilterChoices =
    "simt, wmma, mma, wgmma, residues, or a kernel that `fastgemm info` lists";

}  // namespace fastgemm
