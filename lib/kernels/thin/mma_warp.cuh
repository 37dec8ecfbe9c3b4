// A thin kernel's warp on the tensor cores. ldmatrix needs aligned lines, so the lanes gather their
// fragments element by element.
#pragma once

#include "kernels/ptx/mma.cuh"
#include "kernels/thin/thin_gemm.cuh"

namespace fastgemm {

template <class Config>
class ThinMmaWarp {
  using T = typename Config::Input;

 public:
  static constexpr int kStepDepth = 32 / sizeof(T);

  template <class ReadA, class ReadB>
  FASTGEMM_DEVICE void multiply(ReadA read_a, ReadB read_b) {
    std::uint32_t b[Config::kTileN / 8][2];
#pragma unroll
    for (int j = 0; j < Config::kTileN / 8; ++j) {
      b[j][0] = gather(read_b, 8 * j, 0);
      b[j][1] = gather(read_b, 8 * j, 1);
    }
#pragma unroll
    for (int i = 0; i < Config::kTileM / 16; ++i) {
      const std::uint32_t a[4] = {gather(read_a, 16 * i, 0), gather(read_a, 16 * i + 8, 0),
                                  gather(read_a, 16 * i, 1), gather(read_a, 16 * i + 8, 1)};
#pragma unroll
      for (int j = 0; j < Config::kTileN / 8; ++j)
        ptx::mma<T>(&sums_.at[i][4 * j], a, b[j][0], b[j][1]);
    }
  }

  FASTGEMM_DEVICE void finish_stage(bool /*is_last*/) {}

  FASTGEMM_DEVICE const Strips<Config>& strips() const { return sums_; }

 private:
  // This lane's register for the 8 rows from `row` on, in one half of the step.
  template <class Read>
  static FASTGEMM_DEVICE std::uint32_t gather(Read read, int row, int half) {
    const auto mine = [](int which) { return Position{lane_index() / 4, lanes_k<Config>(which)}; };
    if constexpr (std::is_same_v<T, float>) {
      return ptx::round_to_tf32(__float_as_uint(read(mine(half), row, 0)));
    } else {
      return read(mine(0), row, 8 * half).bits |
             static_cast<std::uint32_t>(read(mine(1), row, 8 * half).bits) << 16;
    }
  }

  Strips<Config> sums_{};
};

}  // namespace fastgemm
