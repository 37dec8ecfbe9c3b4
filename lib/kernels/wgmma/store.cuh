// A consumer warp's way to C. Where C's old values are not needed and the copy engine can address
// it, the warp only fills patches, and they drain while it multiplies its next tile. Everything
// else goes through the common epilogue.
#pragma once

#include "kernels/ptx/tma.cuh"
#include "kernels/wgmma/ring.cuh"

namespace fastgemm {

template <class Config>
class WarpStore {
  static constexpr int kPatches = Ring<Config>::kPatchesPerWarp;
  using Sums = float[Config::kTileN / 2];

 public:
  // `c_map` is null if the copy engine cannot be used at all.
  FASTGEMM_DEVICE WarpStore(Ring<Config>& ring, int warp, const TensorMap* c_map, bool streams)
      : patches_(ring.patches[warp][0]), c_map_(c_map), streams_(streams) {}

  template <class Keep>
  FASTGEMM_DEVICE void store(const GemmArgs& args, Target at, const Sums& sums, const Keep& keep) {
    const Epilogue& out = args.out;
    if constexpr (Config::kStyle == Style::direct) {
      if (args.swapped) return store_transposed(out, in_c(args, at), sums, keep);
    }
    // The engine writes whole chunks, so at a ragged edge it would overwrite C's padding.
    const bool whole_chunks =
        at.col + Config::kTileN <= out.n || out.n % (kChunkBytes / size_of(out.c.type)) == 0;
    if (c_map_ != nullptr && whole_chunks) {
      with_output_type<typename Config::Narrow>(
          out, [&](auto type) { store_by_engine<decltype(type)>(out, at, sums); });
    } else {
      wait_for_patches<0>();
      store_warp_tile<typename Config::Narrow, kPatchRows, Config::kTileN>(
          out, patches_, at,
          [&](int /*down*/, int across) { write_accumulator_patch(patches_, sums, across); }, keep);
    }
  }

  // Shared memory must outlive the stores that read it.
  FASTGEMM_DEVICE void finish() { wait_for_patches<0>(); }

 private:
  template <int kStillBusy>
  static FASTGEMM_DEVICE void wait_for_patches() {
    if (lane_index() == 0) ptx::wait_for_stores<kStillBusy>();
    __syncwarp();
  }

  template <class Keep>
  FASTGEMM_DEVICE void store_transposed(const Epilogue& out, Target at, const Sums& sums,
                                        const Keep& keep) {
    const auto write_patch = [&](int down, int /*across*/) {

#pragma unroll
      for (int i = 0; i < kSumsPerPatch; ++i) {
        const Position held = accumulator_position(lane_index(), i);
        memory_as<float>(patches_ + TallPatch::offset(held.col, held.row)) =
            sums[down * kSumsPerPatch + i];
      }
    };
    store_warp_tile<float, Config::kTileN, kPatchRows, TallPatch>(out, patches_, at, write_patch,
                                                                  keep);
  }

  template <class T>
  FASTGEMM_DEVICE void store_by_engine(const Epilogue& out, Target at, const Sums& sums) {
    constexpr int kCols = kSwizzleBytes / sizeof(T);
#pragma unroll
    for (int across = 0; across < ceil_div(Config::kTileN, kCols); ++across) {
      // Where patches do not divide the tile, the last overlaps the one before, with the same
      // values.
      const int col = least(across * kCols, Config::kTileN - kCols);
      std::byte* const patch = patches_ + next_ * kPatchBytes;
      next_ = next_ == kPatches - 1 ? 0 : next_ + 1;
      wait_for_patches<kPatches - 1>();
      if constexpr (std::is_same_v<T, float>) {
        write_accumulator_patch(patch, sums, across, out.alpha);
      } else {
        write_narrow_patch<T>(patch, &sums[col / 2], out.alpha);
      }
      ptx::show_writes_to_copy_engine();
      __syncwarp();
      if (lane_index() == 0)
        ptx::store_box(*c_map_, {at.col + col, at.row, at.layer}, patch, streams_);
    }
  }

  // 16 x 64 elements of 16 bits, as four squares of 16 x 16.
  template <class T>
  static FASTGEMM_DEVICE void write_narrow_patch(std::byte* patch, const float* sums, float alpha) {
    const Position mine = matrix_line_down_first(lane_index());
#pragma unroll
    for (int square = 0; square < 4; ++square) {
      std::uint32_t pairs[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float* const pair = sums + 8 * square + 2 * i;
        pairs[i] = ptx::pack_pair<T>(alpha * pair[0], alpha * pair[1]);
      }
      ptx::store_matrices(patch + SwizzledLayout<sizeof(T), kPatchRows>::offset(
                                      mine.row, 16 * square + 8 * mine.col),
                          pairs);
    }
  }

  std::byte* patches_;
  const TensorMap* c_map_;
  bool streams_;
  int next_ = 0;
};

}  // namespace fastgemm
