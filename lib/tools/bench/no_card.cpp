// Stands in for the card in a build without the CUDA toolkit.
#include "core/error.h"
#include "tools/bench/card.h"

namespace fastgemm::bench {
namespace {

[[noreturn]] void refuse() {
  throw Error(FASTGEMM_NOT_SUPPORTED, "this command was built without the CUDA toolkit");
}

}  // namespace

std::optional<DeviceInfo> open_card(int /*ordinal*/) { return std::nullopt; }

std::unique_ptr<Workload> device_workload(const Shape& /*shape*/, Element /*type*/,
                                          const CublasPeer* /*cublas*/) {
  refuse();
}

Multiply with_copies(const Multiply& /*on_card*/, const Shape& /*shape*/, Element /*type*/) {
  refuse();
}

}  // namespace fastgemm::bench
