// Any routine but gemm on small integers, so that every path must give the same values. All that it
// must not read is NaN, and all of C's storage is compared. The oracle shares no code with the
// library: it works in the caller's own terms.
#pragma once

#include <array>
#include <complex>
#include <random>
#include <string>
#include <vector>

#include "core/routine_table.h"

namespace fastgemm::testing {

// Those of kRoutines that are not a gemm.
std::vector<Routine> other_routines();

// With sizes from `least` to `most`, any flags and scalars, and gaps. It has no matrices yet.
Call random_call(std::mt19937& random, const Routine& routine, std::int64_t least,
                 std::int64_t most);

class ExactRoutine {
 public:
  enum Matrix : std::uint8_t { kA, kB, kC };  // the B of a trmm or a trsm is kC

  // Its leading dimensions say only how large the gaps are.
  explicit ExactRoutine(const Call& given);

  std::vector<std::byte>& storage(Matrix matrix) { return storage_[matrix]; }
  Call call() { return call_on(storage_[kA].data(), storage_[kB].data(), storage_[kC].data()); }
  Call call_on(const void* a, const void* b, void* c) const;
  fastgemm_status run(fastgemm_device device = FASTGEMM_DEVICE_DEFAULT);

  bool is_right() const;
  bool is_untouched() const { return storage_[kC] == original_; }
  void restore() { std::ranges::copy(original_, storage_[kC].begin()); }
  std::string description() const;

 private:
  Call call_;
  std::array<std::vector<std::byte>, 3> storage_;
  std::vector<std::byte> original_;
  std::vector<std::byte> expected_;
};

}  // namespace fastgemm::testing
