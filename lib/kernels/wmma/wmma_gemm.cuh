// The WMMA family: the multistage kernel over CUDA's portable 16 x 16 tensor-core fragments.
//
// WMMA hides which lane holds what, so tiles are padded rather than swizzled, and sums reach the
// epilogue through store_matrix_sync. TF32 is rounded as fragments are read, never in place.
#pragma once

#include <mma.h>

#include "kernels/common/epilogue.cuh"
#include "kernels/common/multistage.cuh"
#include "kernels/ptx/wmma.cuh"
#include "kernels/wmma/rows.h"

namespace fastgemm {

namespace wmma = nvcuda::wmma;

template <class T>
using InFragment = std::conditional_t<std::is_same_v<T, Half>, __half,
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800
                                      void>;
#else
                                      std::conditional_t<std::is_same_v<T, float>,
                                                         wmma::precision::tf32, __nv_bfloat16>>;
#endif

struct PaddedPatch : PaddedLayout<sizeof(float), kPatchCols, 8> {
  static constexpr int kRows = kPatchRows;
  static constexpr int kCols = kPatchCols;
};

template <class Config>
class WmmaWarpTile {
  using T = typename Config::Input;
  static constexpr int kSide = 16;
  static constexpr int kStepDepth = 32 / sizeof(T);
  static constexpr int kDown = Config::kWarpM / kSide;
  static constexpr int kAcross = Config::kWarpN / kSide;

  // Lines shift by one vector; by two where a warp reads eight words from each of four lines.
  template <Major kMajor, int kRows>
  using Layout = PaddedLayout<sizeof(T), kMajor == Major::k ? Config::kTileK : kRows,
                              kMajor == Major::k ? kVectorBytes / sizeof(T) : 8>;

  template <class Use, bool kRowMajor>
  using Fragment = wmma::fragment<Use, kSide, kSide, kStepDepth, InFragment<T>,
                                  std::conditional_t<kRowMajor, wmma::row_major, wmma::col_major>>;

 public:
  using LayoutA = Layout<Config::kMajorA, Config::kTileM>;
  using LayoutB = Layout<Config::kMajorB, Config::kTileN>;
  static constexpr int kBytesA =
      LayoutA::offset(Config::kMajorA == Major::k ? Config::kTileM : Config::kTileK, 0);
  static constexpr int kBytesB =
      LayoutB::offset(Config::kMajorB == Major::k ? Config::kTileN : Config::kTileK, 0);
  static constexpr int kSteps = Config::kTileK / kStepDepth;

  struct Fragments {
    Fragment<wmma::matrix_a, Config::kMajorA == Major::k> a[kDown];
    Fragment<wmma::matrix_b, Config::kMajorB == Major::mn> b[kAcross];
  };

  FASTGEMM_DEVICE WmmaWarpTile() {
#pragma unroll
    for (int i = 0; i < kDown * kAcross; ++i) wmma::fill_fragment(sums_[i], 0.0F);
  }

  FASTGEMM_DEVICE void read(Fragments& to, const std::byte* a, const std::byte* b, int step) const {
    read_operand<true, Config::kMajorA, LayoutA>(to.a, a, corner_.row, step * kStepDepth);
    read_operand<false, Config::kMajorB, LayoutB>(to.b, b, corner_.col, step * kStepDepth);
  }

  FASTGEMM_DEVICE void multiply(const Fragments& from) {
#pragma unroll
    for (int i = 0; i < kDown * kAcross; ++i) {
      wmma::mma_sync(sums_[i], from.a[i / kAcross], from.b[i % kAcross], sums_[i]);
    }
  }

  FASTGEMM_DEVICE void store(const GemmArgs& args, const Work& work) const {
    using Patch = PaddedPatch;
    std::byte* const patch =
        ptx::shared_memory() + thread_index() / kWarpSize * Patch::offset(kPatchRows, 0);
    const auto write_patch = [&](int down, int across) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        wmma::store_matrix_sync(reinterpret_cast<float*>(patch) + half * kSide,
                                sums_[down * kAcross + 2 * across + half], Patch::kPitch,
                                wmma::mem_row_major);
      }
    };
    store_warp_tile<T, Config::kWarpM, Config::kWarpN, Patch>(
        args.out, patch, {work.layer, work.row + corner_.row, work.col + corner_.col}, write_patch);
  }

 private:
  template <bool kIsA, Major kMajor, class TileLayout, class AnyFragment, int kCount>
  static FASTGEMM_DEVICE void read_operand(AnyFragment (&to)[kCount], const std::byte* tile,
                                           int first_row, int l) {
    const auto offset = [](int row, int depth) {
      return kMajor == Major::k ? TileLayout::offset(row, depth) : TileLayout::offset(depth, row);
    };
    static_for<kCount>([&](auto each) {
      constexpr int kEach = decltype(each)::value;
      std::uint32_t words[ptx::kFragmentWords<T>];
      ptx::load_fragment<T, kIsA, kMajor == Major::k, TileLayout::kPitch,
                         kMajor == Major::k ? TileLayout::offset(kEach * kSide, 0)
                                            : TileLayout::offset(0, kEach * kSide)>(
          words, tile + offset(first_row, l));
#pragma unroll
      for (int i = 0; i < ptx::kFragmentWords<T>; ++i) {
        if constexpr (std::is_same_v<T, float>) {
          to[kEach].x[i] = __uint_as_float(ptx::round_to_tf32(words[i]));
        } else {
          reinterpret_cast<std::uint32_t*>(to[kEach].x)[i] = words[i];
        }
      }
    });
  }

  Position corner_ = Config::warp_corner(thread_index() / kWarpSize);
  wmma::fragment<wmma::accumulator, kSide, kSide, kStepDepth, float> sums_[kDown * kAcross];
};

template <>
template <Format kFormat, Style kStyle>
void Launchers<Family::wmma>::run(const KernelSpec& spec, const Queue& queue,
                                  const GemmArgs& gemm_args) {
  with_config<WmmaRows, Family::wmma, kFormat, kStyle>(
      spec, gemm_args, [&]<class Config>(Config /*config*/) {
        launch_multistage<Config, WmmaWarpTile<Config>>(queue, gemm_args);
      });
}

}  // namespace fastgemm
