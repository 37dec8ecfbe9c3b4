// The kernels of the residue scheme, which are not rows of the catalog: their names, and where they
// can run.
#pragma once

#include <array>
#include <cstdint>

#include "core/problem.h"
#include "kernels/device_info.h"

namespace fastgemm {

enum class ResidueKernel : std::uint8_t { wgmma, mma };
inline constexpr std::array kResidueKernels{ResidueKernel::wgmma, ResidueKernel::mma};

constexpr const char* c_name_of(ResidueKernel kernel) {
  return kernel == ResidueKernel::wgmma ? "residues_wgmma" : "residues_mma";
}

inline bool runs_on(ResidueKernel kernel, const DeviceInfo& device) {
  constexpr int kSharedBytesOfMma = 96 << 10;
  if (kernel == ResidueKernel::mma)
    return device.sm >= 80 && device.shared_bytes >= kSharedBytesOfMma;
  return device.sm == 90 && device.sm90_features && device.largest_cluster >= 2 &&
         device.multiprocessors >= 2;
}

inline bool serves(ResidueKernel /*kernel*/, const Problem& problem) {
  return part_of(problem.a.type) == Element::f64 && problem.math != Math::strict;
}

}  // namespace fastgemm
