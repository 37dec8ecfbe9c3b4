// A consumer warp's way to its own 16 rows. Asynchronous copies bring them as floats, two stages
// ahead, into buffers that no other warp touches.
//
// A K-major buffer has 256 bytes for each row, and an MN-major one 64 for each k. Both are swizzled
// so that neither the copies nor the reads meet in a bank.
#pragma once

#include "kernels/bf16x6/ring.cuh"
#include "kernels/ptx/async_copy.cuh"

namespace fastgemm::bf16x6 {

class StripReader {
  static constexpr int kBufferBytes = kStripRows * kStageDepth * sizeof(float);

 public:
  // Two neighbours along k, in each of this lane's two rows.
  struct Square {
    float at[2][2];
  };

  // Starts the first copies. With no k it copies nothing, and reads whatever is there.
  FASTGEMM_DEVICE StripReader(int buffers, const Operand& operand, const Tile& tile, int warp,
                              int k_count)
      : ld_(operand.ld), left_(k_count), buffer_(buffers), by_k_(operand.major == Major::k) {
    const int index = lane_index() % kStripRows;
    const int row = tile.rows.at(warp * kStripRows + index);
    next_ = static_cast<const float*>(operand.data) + operand.offset(tile.batch, row, tile.k_begin);
    const auto start = reinterpret_cast<std::uintptr_t>(next_);
    const bool follows_on = row - index == ptx::shuffle_from(row, 0);
    in_runs_ = !ptx::warp_any(by_k_ ? start % kChunkBytes != 0
                                    : !follows_on || ld_ % kRun != 0 ||
                                          start % kChunkBytes != index % kRun * sizeof(float));
    if (!by_k_ && in_runs_) next_ += lane_index() % kRun * kRun - index;
#pragma unroll 1
    for (int buffer = 0; buffer < 2; ++buffer) fetch();
  }

  static FASTGEMM_DEVICE void wait() {
    ptx::wait_for_copies<1>();
    __syncwarp();
  }

  // Values 2 * pair and 2 * pair + 1 of a chunk.
  template <Major kMajor>
  FASTGEMM_DEVICE Square read(int chunk, int pair) const {
    using Two = Run<float, 2>;
    const int row = lane_index() / 4 * 2;
    if constexpr (kMajor == Major::k) {
      const std::byte* const first =
          ptx::shared_memory() + ((buffer_ + k_major_offset(row, 2 * pair)) ^ chunk * kChunkBytes);
      const Two upper = memory_as<Two>(first);
      const Two lower = memory_as<Two>(first + kRowBytes);
      return {{{upper.at[0], upper.at[1]}, {lower.at[0], lower.at[1]}}};
    } else {
      const std::byte* const first =
          ptx::shared_memory() + buffer_ + mn_major_offset(row, 2 * pair) + chunk * kBlockBytes;
      const Two earlier = memory_as<Two>(first);
      const Two later = memory_as<Two>(first + mn_major_offset(0, 1));
      return {{{earlier.at[0], later.at[0]}, {earlier.at[1], later.at[1]}}};
    }
  }

  template <class Body>
  FASTGEMM_DEVICE void with_layout(Body body) const {
    by_k_ ? body(std::integral_constant<Major, Major::k>{})
          : body(std::integral_constant<Major, Major::mn>{});
  }

  // Refills the buffer that was just read, and turns to the other.
  FASTGEMM_DEVICE void fetch() {
    __syncwarp();
    if (left_ < kStageDepth) {
      if (left_ > 0) by_k_ ? copy_k_major<1, false>() : copy_mn_major<1, false>();
    } else if (in_runs_) {
      by_k_ ? copy_k_major<kRun, true>() : copy_mn_major<kRun, true>();
    } else {
      by_k_ ? copy_k_major<1, true>() : copy_mn_major<1, true>();
    }
    ptx::commit_copies();
    next_ += kStageDepth * (by_k_ ? 1 : ld_);
    left_ -= kStageDepth;
    buffer_ ^= kBufferBytes;
  }

 private:
  static constexpr int kRowBytes = kStageDepth * sizeof(float);
  static constexpr int kLineBytes = kStripRows * sizeof(float);
  static constexpr int kBlockBytes = kChunkValues * kLineBytes;

  // Of a value of chunk 0. Another chunk's number is XORed in, or in an MN-major buffer, added.
  static constexpr int k_major_offset(int row, int value) {
    const int run = value / kRun;
    return row * kRowBytes + run * kSwizzleBytes + (row / 2 % 4 * 2 + run) * kChunkBytes +
           value % kRun * static_cast<int>(sizeof(float));
  }
  static constexpr int mn_major_offset(int row, int value) {
    const int pair = value / 2;
    return (value % 2 * 4 + pair) * kLineBytes +
           (row * static_cast<int>(sizeof(float)) ^ pair / 2 * (kLineBytes / 2));
  }

  template <int kLength, bool kWhole>
  FASTGEMM_DEVICE void copy(std::byte* to, const float* from, int l) const {
    if constexpr (kLength == kRun) {
      ptx::copy_async(to, from);
    } else if (kWhole || l < left_) {
      ptx::copy_word_async(to, from);
    } else {
      memory_as<float>(to) = 0;
    }
  }

  // Neighbouring lanes copy neighbouring runs of kLength values. kWhole promises a whole stage.
  template <int kLength, bool kWhole>
  FASTGEMM_DEVICE void copy_k_major() const {
    constexpr int kLanesPerRow = least(kStageDepth / kLength, kWarpSize);
    constexpr int kHalfStage = kStageDepth / 2;
    const int l = lane_index() % kLanesPerRow * kLength;
    const int mine =
        buffer_ + (k_major_offset(lane_index() / kLanesPerRow, l / kHalfStage * kRun + l % kRun) ^
                   l % kHalfStage / kRun * kChunkBytes);
#pragma unroll(kWhole ? kStripRows : 2)
    for (int row = 0; row < kStripRows; row += kWarpSize / kLanesPerRow) {
      const float* const from = ptx::shuffle_global(next_, row + lane_index() / kLanesPerRow) + l;
#pragma unroll
      for (int more = 0; more < kStageDepth; more += kLanesPerRow * kLength) {
        copy<kLength, kWhole>(
            ptx::shared_memory() + (mine ^ k_major_offset(row, more / kHalfStage * kRun)),
            from + more, l + more);
      }
    }
  }

  template <int kLength, bool kWhole>
  FASTGEMM_DEVICE void copy_mn_major() const {
    constexpr int kLanesPerLine = kStripRows / kLength;
    constexpr int kLinesAtOnce = kWarpSize / kLanesPerLine;
    const int row = lane_index() % kLanesPerLine * kLength;
    // After whole stages in runs, a lane turns back to its own row.
    const float* const start =
        !kWhole && in_runs_ ? next_ - lane_index() % kRun * kRun + row : next_;
#pragma unroll 1
    for (int first = 0; first < kChunkValues; first += kLinesAtOnce) {
      const int line = first + lane_index() / kLanesPerLine;
      const int value = line % 4 * 2 + line / 4;
      std::byte* const to = ptx::shared_memory() + buffer_ + mn_major_offset(row, value);
      const float* from = start + depth_of(0, value) * ld_;
#pragma unroll
      for (int chunk = 0; chunk < kChunks; ++chunk, from = ptx::opaque_global(from + kRun * ld_))
        copy<kLength, kWhole>(to + chunk * kBlockBytes, from, depth_of(chunk, value));
    }
  }

  const float* next_;
  std::int64_t ld_;
  int left_;
  int buffer_;  // as an offset in shared memory
  bool by_k_;
  bool in_runs_;  // whether copies can be 16 bytes long
};

}  // namespace fastgemm::bf16x6
