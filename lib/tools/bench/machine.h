// The GPU and the peers that a run uses, from what was asked for and what is there.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/device_info.h"
#include "tools/bench/blas_peer.h"
#include "tools/bench/cublas_peer.h"
#include "tools/bench/options.h"

namespace fastgemm::bench {

struct Machine {
  // Throws an InputError if the options insist on something that is missing.
  explicit Machine(const Options& options);

  // Lines for the top of the table.
  std::string description() const;

  std::optional<DeviceInfo> gpu;
  std::vector<Memory> memories;
  std::vector<Peer> peers;
  std::unique_ptr<CublasPeer> cublas;
  std::optional<BlasPeer> blas;  // also gives the exact results in host memory
  std::string notes;             // on what is missing
};

}  // namespace fastgemm::bench
