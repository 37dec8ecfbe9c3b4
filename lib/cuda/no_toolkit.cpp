// Stands in for the real devices in a build without the CUDA toolkit.
#include "core/error.h"
#include "cuda/device.h"

namespace fastgemm {
namespace {

[[noreturn]] void refuse() {
  throw Error(FASTGEMM_NOT_SUPPORTED, "this library was built without the CUDA toolkit");
}

}  // namespace

int count_devices() { refuse(); }

bool is_exclusive(int /*ordinal*/) { refuse(); }

Device& open_device(int /*ordinal*/) { refuse(); }

}  // namespace fastgemm
