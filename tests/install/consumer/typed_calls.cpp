// Calls fastgemm.hpp with each pair of types, on a machine that need not have CUDA's headers.
#include <array>
#include <cstring>
#include <fastgemm/fastgemm.hpp>

struct __half {  // NOLINT(bugprone-reserved-identifier): stands in for CUDA's
  std::uint16_t bits;
};
struct __nv_bfloat16 {  // NOLINT(bugprone-reserved-identifier): stands in for CUDA's
  std::uint16_t bits;
};

namespace {

constexpr int kLayout = FASTGEMM_ROW_MAJOR;
constexpr int kAsIs = FASTGEMM_NO_TRANS;

template <class Input, class Output>
bool squares(Input a, Output expected) {
  Output c{};
  if (fastgemm::gemm(kLayout, kAsIs, kAsIs, 1, 1, 1, 1, &a, 1, &a, 1, 0, &c, 1) != 0) return false;
  if constexpr (std::is_same_v<Output, float>) {
    return c == expected;
  } else {
    return c.bits == expected.bits;
  }
}

bool strides_reach_their_operands() {
  const std::array<float, 2> a{2, 3};
  const float shared_b = 5;
  std::array<float, 3> c{1, 1, 1};
  return fastgemm::gemm_batched(kLayout, kAsIs, kAsIs, 1, 1, 1, 2, a.data(), 1, 1, &shared_b, 1, 0,
                                3, c.data(), 1, 2, 2) == FASTGEMM_SUCCESS &&
         c == std::array<float, 3>{23, 1, 33};
}

bool options_reach_the_library() {
  fastgemm_options options = fastgemm::on_stream(nullptr);
  options.kernel = "no_such_kernel";
  const float a = 1;
  float c = 0;
  return fastgemm::gemm(kLayout, kAsIs, kAsIs, 1, 1, 1, 1, &a, 1, &a, 1, 0, &c, 1, options) ==
             FASTGEMM_INVALID_ARGUMENT &&
         std::strstr(fastgemm_last_error(), options.kernel) != nullptr;
}

}  // namespace

int main() {
  const __half half_three{0x4200};
  const __nv_bfloat16 bfloat_three{0x4040};
  const bool right = squares(3.0F, 9.0F) && squares(half_three, 9.0F) &&
                     squares(half_three, __half{0x4880}) && squares(bfloat_three, 9.0F) &&
                     squares(bfloat_three, __nv_bfloat16{0x4110}) &&
                     strides_reach_their_operands() && options_reach_the_library();
  return right ? 0 : 1;
}
