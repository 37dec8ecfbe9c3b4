// What the planner knows about a GPU. Tests write these as literals.
#pragma once

#include <cstdint>
#include <string>

namespace fastgemm {

struct DeviceInfo {
  std::string name;
  int sm = 0;  // compute capability: 90 is 9.0
  int multiprocessors = 0;
  int shared_bytes = 0;  // the most that one block may have
  double clock_ghz = 0;
  double memory_gb_per_s = 0;
  // Whether this build has machine code for the GPU with sm_90's clusters and overlapped launches.
  // It has not when the driver compiles PTX for an older target.
  bool sm90_features = false;
  bool has_wmma = true;     // the CPU emulation has not
  int largest_cluster = 8;  // in blocks; a small partition of a GPU has room for fewer
};

// Multiply-adds per cycle and multiprocessor. 0 for an instruction that the GPU lacks.
struct Rates {
  double fma;
  double mma;  // of FP16 with FP32 sums, through mma.sync or WMMA
  double fma64;
  double mma64;
  double wgmma;  // of FP16

  bool operator==(const Rates&) const = default;
};

}  // namespace fastgemm
