// Stores a consumer warp's results. Where TMA can address C, the warp only fills patches, and they
// drain while it multiplies its next tile. Results of 16 bits take so few registers that even the
// filling waits until then. Everything else goes through the common epilogue.
#pragma once

#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/wgmma/ring.cuh"

namespace fastgemm {

template <class Config>
class WarpStore {
  static constexpr int kPatches = Ring<Config>::kPatchesPerWarp;
  using Sums = float[Config::kTileN / 2];
  using CallerType = typename Config::CallerType;
  using Patch16Bit = std::uint32_t[kPatchBytes / sizeof(std::uint32_t) / kWarpSize];

  static constexpr bool kHolds = !std::is_same_v<CallerType, float>;
  template <class T>
  static constexpr int kCols = kSwizzleBytes / sizeof(T);
  static constexpr int kAcross = ceil_div(Config::kTileN, kCols<CallerType>);
  // A wide tile's sums leave room for only a part of the tile before it.
  static constexpr int kSpareRegisters = kConsumerRegisters<Config> - Config::kTileN / 2 - 48;
  static constexpr int kMostHeld = least<int>(kAcross, kSpareRegisters * 4 / sizeof(Patch16Bit));

 public:
  // `c_map` is null if TMA cannot be used at all.
  FASTGEMM_DEVICE WarpStore(Ring<Config>& ring, int warp, const TensorMap* c_map, bool evicts)
      : patches_(ring.patches[warp][0]), c_map_(c_map), evicts_(evicts) {}

  template <class Keep>
  FASTGEMM_DEVICE void store(const GemmArgs& args, Target at, Sums& sums, const Keep& keep) {
    const Epilogue& out = args.out;
    if constexpr (Config::kStyle == Style::direct) {
      if (args.swapped) return store_transposed(out, in_c(args, at), sums, keep);
    }
    // TMA writes whole vectors, so at a ragged edge it would overwrite C's padding.
    const int end = at.col + Config::kTileN;
    const bool whole_vectors = end <= out.n || out.n % (kVectorBytes / output_bytes(out)) == 0;
    // It writes marked results too, whose old values the repair may need.
    const bool reads_c = out.transform.reads_c();
    const bool by_tma =
        c_map_ != nullptr && whole_vectors && is_all_inside(args, at) && (keep.all || !reads_c);
    if constexpr (kHolds) {
      if (by_tma && out.c.type != Element::f32) {
        if (reads_c) add_old_halves(out, at, sums);
        return out.transform.is_identity() || reads_c ? hold(at, sums, {})
                                                      : hold(at, sums, out.transform);
      }
    }
    if (__builtin_expect(by_tma, 1)) {
      const bool is_fused = !kHolds && out.fusion.bias.data != nullptr;
      if (is_fused) add_bias_by_column(out, at, sums);
      const bool adds_old = !kHolds && reads_c;
      if (adds_old) add_old_values(out, at, sums);
      store_floats(at, sums, is_fused || adds_old ? Transform{} : out.transform);
    } else {
      wait_for_patches<0>();
      store_warp_tile<CallerType, kPatchRows, Config::kTileN>(
          out, patches_, at,
          [&](int /*down*/, int across) { write_accumulator_patch(patches_, sums, across); }, keep);
    }
    held_ = {};  // or the compiler would keep its old values through all of the above
  }

  // Sends off one patch of the last tile's results, or `all` of them.
  FASTGEMM_DEVICE void store_held(bool all) {
    if constexpr (kHolds) {
      if (held_.count == 0) return;
#pragma unroll
      for (int i = kMostHeld - 1; i >= 0; --i) {
        if (i == held_.count - 1 || (all && i < held_.count))
          store_16_bit(held_.at, kAcross - 1 - i, held_.patches[i]);
      }
      held_.count = all ? 0 : held_.count - 1;
    }
  }

  // Shared memory must outlive the stores that read it.
  FASTGEMM_DEVICE void finish() {
    store_held(true);
    wait_for_patches<0>();
  }

 private:
  static FASTGEMM_DEVICE bool is_all_inside(const GemmArgs& args, Target at) {
    return is_inside(args.triangle, at.row, at.col + Config::kTileN - 1) &&
           is_inside(args.triangle, at.row + kPatchRows - 1, at.col);
  }

  template <int kStillBusy>
  static FASTGEMM_DEVICE void wait_for_patches() {
    ptx::wait_for_stores<kStillBusy>();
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
    store_warp_tile<CallerType, Config::kTileN, kPatchRows, TallPatch>(out, patches_, at,
                                                                       write_patch, keep);
  }

  // Where patches do not divide the tile, the last overlaps the one before, with the same values.
  template <class T>
  static constexpr int first_col(int across) {
    return least(across * kCols<T>, Config::kTileN - kCols<T>);
  }

  template <class Fill>
  FASTGEMM_DEVICE void send_patch(Target at, int col, Fill fill) {
    std::byte* const patch = patches_ + next_ * kPatchBytes;
    next_ = next_ == kPatches - 1 ? 0 : next_ + 1;
    wait_for_patches<kPatches - 1>();
    fill(patch);
    ptx::fence_proxy_async();
    __syncwarp();
    if (ptx::elect_one_lane())
      ptx::store_box(*c_map_, {at.col + col, at.row, at.layer}, patch, evicts_);
  }

  // All that suits_mapped_store admits. Each lane loads one value of every patch for the whole
  // warp.
  static FASTGEMM_DEVICE void add_bias_by_column(const Epilogue& out, Target at, Sums& sums) {
    const auto* const bias = start_of<const float>(out.fusion.bias, at.layer);
    float lanes_bias[Config::kTileN / kPatchCols];
#pragma unroll
    for (int patch = 0; patch < Config::kTileN / kPatchCols; ++patch)
      lanes_bias[patch] = bias[least(at.col + patch * kPatchCols + lane_index(), out.n - 1)];
    const bool is_relu = out.fusion.activation == Activation::relu;
#pragma unroll
    for (int i = 0; i < Config::kTileN / 2; ++i) {
      if (accumulator_position(0, i).row != 0) continue;
      const float added = ptx::shuffle_from(
          lanes_bias[i / kSumsPerPatch], accumulator_position(lane_index(), i % kSumsPerPatch).col);
#pragma unroll
      for (int each = i; each <= i + 2; each += 2) {
        const float value = out.transform(sums[each], 0.0F) + added;
        sums[each] = is_relu ? Relu{}(value) : value;
      }
    }
  }

  // Each lane reads the pairs that it has the sums of. Four lanes fill a sector of the cache.
  static FASTGEMM_DEVICE void add_old_values(const Epilogue& out, Target at, Sums& sums) {
    const Position mine = accumulator_position(lane_index(), 0);
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const Target first{at.layer, at.row + mine.row + 8 * half, at.col + mine.col};
      const Output& addend = out.fusion.addend;
      const float* const row =
          static_cast<const float*>(addend.data) + addend.offset(first.layer, first.row, first.col);
      const int cols_left = first.row < out.m ? out.n - first.col : 0;
      Run<float, 2> old[Config::kTileN / 8] = {};
#pragma unroll
      for (int i = 0; i < Config::kTileN / 8; ++i) {
        if (8 * i < cols_left) old[i] = memory_as<Run<float, 2>>(row + 8 * i);
      }
      for_each_value(old, [&](float value, int i, int j) {
        float& sum = sums[4 * i + 2 * half + j];
        sum = out.transform(sum, value);
      });
    }
  }

  // Lanes read whole vectors of 16-bit values, and a patch turns those into the pairs that each has
  // the sums of.
  FASTGEMM_DEVICE void add_old_halves(const Epilogue& out, Target at, Sums& sums) {
    using Layout = SwizzledLayout<sizeof(CallerType), kPatchRows>;
    using Vector = Run<std::uint32_t, 4>;
    constexpr int kAtOnce = Config::kWarps > 2 * kWarpsPerGroup ? 1 : 2;  // patches
    const Output& addend = out.fusion.addend;
    const Position mine{lane_index() / 8, lane_index() % 8 * 8};
    const CallerType* const first = static_cast<const CallerType*>(addend.data) +
                                    addend.offset(at.layer, at.row + mine.row, at.col + mine.col);
    Vector old[kAcross][4];
    const auto fetch = [&](int across) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int col = across * kCols<CallerType>;
        const bool exists = at.row + mine.row + 4 * i < out.m &&
                            mine.col + col < least(out.n - at.col, Config::kTileN);
        old[across][i] = exists ? memory_as<Vector>(first + 4 * i * addend.ld + col) : Vector{};
      }
    };
#pragma unroll
    for (int across = 0; across < least(kAtOnce, kAcross); ++across) fetch(across);
    wait_for_patches<0>();
#pragma unroll
    for (int across = 0; across < kAcross; ++across) {
#pragma unroll
      for (int i = 0; i < 4; ++i)
        memory_as<Vector>(patches_ + Layout::offset(mine.row + 4 * i, mine.col)) = old[across][i];
      if (across + kAtOnce < kAcross) fetch(across + kAtOnce);
      __syncwarp();
#pragma unroll
      for (int square = 0; square < least(4, Config::kTileN / 16 - 4 * across); ++square) {
        const Position line = matrix_line_down_first(lane_index());
        std::uint32_t pairs[4];
        ptx::load_matrices<false>(pairs,
                                  patches_ + Layout::offset(line.row, 16 * square + 8 * line.col));
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          float& sum = sums[32 * across + 8 * square + i];
          const CallerType value{static_cast<std::uint16_t>(pairs[i / 2] >> i % 2 * 16)};
          sum = out.transform(sum, ptx::to_float(value));
        }
      }
      __syncwarp();
    }
  }

  FASTGEMM_DEVICE void store_floats(Target at, const Sums& sums, Transform transform) {
#pragma unroll
    for (int across = 0; across < Config::kTileN / kCols<float>; ++across) {
      send_patch(at, first_col<float>(across), [&](std::byte* patch) {
        write_accumulator_patch(patch, sums, across, transform);
      });
    }
  }

  FASTGEMM_DEVICE void hold(Target at, const Sums& sums, Transform transform) {
#pragma unroll
    for (int across = 0; across < kAcross; ++across) {
      const int place = kAcross - 1 - across;
      Patch16Bit at_once;
      Patch16Bit& pairs = place < kMostHeld ? held_.patches[place] : at_once;
      const float* sum = &sums[first_col<CallerType>(across) / 2];
#pragma unroll
      for (std::uint32_t& pair : pairs) {
        pair = ptx::pack_pair<CallerType>(transform(sum[0]), transform(sum[1]));
        sum += 2;
      }
      if (place >= kMostHeld) store_16_bit(at, across, pairs);
    }
    held_.at = at;
    held_.count = kMostHeld;
  }

  // 16 x 64 elements of 16 bits, as four squares of 16 x 16.
  FASTGEMM_DEVICE void store_16_bit(Target at, int across, const Patch16Bit& pairs) {
    using Layout = SwizzledLayout<sizeof(CallerType), kPatchRows>;
    send_patch(at, first_col<CallerType>(across), [&](std::byte* patch) {
#pragma unroll
      for (int square = 0; square < 4; ++square) {
        const Position mine = matrix_line_down_first(lane_index());
        ptx::store_matrices(patch + Layout::offset(mine.row, 16 * square + 8 * mine.col),
                            &pairs[4 * square]);
      }
    });
  }

  std::byte* patches_;
  const TensorMap* c_map_;
  bool evicts_;
  int next_ = 0;
  struct {
    Patch16Bit patches[kMostHeld];  // the last one first
    Target at;
    int count;
  } held_{};
};

}  // namespace fastgemm
