// The attributes of cuBLASLt's descriptors that fastgemm does not read. They are found by asking
// the library, so a call that sets one which is newer than this code still goes to cuBLASLt.
#pragma once

#include <vector>

#include "cublas/abi.h"

namespace fastgemm::cublas {

class Library;

class LtDefaults {
 public:
  explicit LtDefaults(const Library& library);

  // Whether each such attribute still has its default value.
  bool hold_for_matmul(Descriptor matmul) const { return hold(kGetOfMatmul, of_matmul_, matmul); }
  bool hold_for_layout(Descriptor layout) const { return hold(kGetOfLayout, of_layout_, layout); }

 private:
  struct Attribute {
    int number;
    std::vector<std::byte> value;
  };
  using Attributes = std::vector<Attribute>;

  Attributes read_all(Function<Getter> get, Descriptor descriptor, bool (*is_read)(int)) const;
  bool hold(Function<Getter> get, const Attributes& defaults, Descriptor descriptor) const;

  const Library& library_;
  Attributes of_matmul_;
  Attributes of_layout_;
};

}  // namespace fastgemm::cublas
