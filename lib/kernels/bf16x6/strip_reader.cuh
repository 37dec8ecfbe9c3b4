// Reads a consumer warp's own 16 rows. Asynchronous copies bring them as floats, two stages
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
      : ld_(operand.ld),
        lane_{threadIdx.x % kWarpSize},
        left_(k_count),
        buffer_(buffers),
        by_k_(operand.major == Major::k) {
    const auto row_at = [&](int index) { return tile.rows.at(warp * kStripRows + index); };
    const auto start_of_row = [&](int row) {
      return start_of<const float>(operand, tile.batch) + operand.offset(0, row, tile.k_begin);
    };
    const auto is_aligned = [](const float* start) {
      return reinterpret_cast<std::uintptr_t>(start) % kVectorBytes == 0;
    };
    if (by_k_) {
      const int first = lane_index() / kVectors * kRowsPerLane;
      const int row = row_at(first);
      next_ = start_of_row(row);
#pragma unroll
      for (int i = 1; i < kRowsPerLane; ++i) further_[i] = row_at(first + i) - row;
      in_runs_ = !ptx::warp_any(!is_aligned(next_) || ld_ % kRun != 0);
    } else {
      const int index = lane_index() % kStripRows;
      const int row = row_at(index);
      next_ = start_of_row(row);
      const bool follows_on = row - index == ptx::shuffle_from(row, 0);
      in_runs_ = !ptx::warp_any(!follows_on || !is_aligned(next_ - index) || ld_ % kRun != 0);
    }
#pragma unroll 1
    for (int buffer = 0; buffer < 2; ++buffer) fetch();
  }

  FASTGEMM_DEVICE void wait() {
    recompute_addresses();
    ptx::wait_for_copies<1>();
    __syncwarp();
  }

  // The pair of a vector that the tensor cores want from this lane.
  template <Major kMajor>
  FASTGEMM_DEVICE Square read(int vector) const {
    using Two = Run<float, 2>;
    const int pair = lane() % 4;
    const int row = lane() / 4 * 2;
    if constexpr (kMajor == Major::k) {
      const std::byte* const first =
          ptx::shared_memory() +
          ((buffer_ + k_major_offset(row, 2 * pair)) ^ vector * kVectorBytes);
      const Two upper = memory_as<Two>(first);
      const Two lower = memory_as<Two>(first + kRowBytes);
      return {{{upper.at[0], upper.at[1]}, {lower.at[0], lower.at[1]}}};
    } else {
      const std::byte* const first =
          ptx::shared_memory() + buffer_ + mn_major_offset(row, 2 * pair) + vector * kBlockBytes;
      const Two earlier = memory_as<Two>(first);
      const Two later = memory_as<Two>(first + mn_major_offset(0, 1));
      return {{{earlier.at[0], later.at[0]}, {earlier.at[1], later.at[1]}}};
    }
  }

  // One of a vector's two runs, in each of the four rows from `row` on.
  template <Major kMajor>
  FASTGEMM_DEVICE void read_runs(int row, int vector, int run, float (&values)[kRun][kRun]) const {
    constexpr bool kByK = kMajor == Major::k;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const int offset = kByK ? k_major_offset(row + i, run * kRun) ^ vector * kVectorBytes
                              : mn_major_offset(row, run * kRun + i) + vector * kBlockBytes;
      const auto line = memory_as<Run<float, kRun>>(ptx::shared_memory() + buffer_ + offset);
#pragma unroll
      for (int j = 0; j < kRun; ++j) (kByK ? values[i][j] : values[j][i]) = line.at[j];
    }
  }

  template <class Body>
  FASTGEMM_DEVICE void with_layout(Body body) const {
    with_major(by_k_ ? Major::k : Major::mn, body);
  }

  // Refills the buffer that was just read, and turns to the other.
  FASTGEMM_DEVICE void fetch() {
    recompute_addresses();
    __syncwarp();
    if (left_ >= kStageDepth) {
      in_runs_ ? copy_stage<kRun, true>() : copy_stage<1, true>();
    } else if (left_ > 0) {
      const bool ends_in_runs = in_runs_ && left_ % kRun == 0;
      ends_in_runs ? copy_stage<kRun, false>() : copy_stage<1, false>();
    }
    ptx::commit_copies();
    next_ += kStageDepth * (by_k_ ? 1 : ld_);
    left_ -= kStageDepth;
    buffer_ ^= kBufferBytes;
  }

 private:
  static constexpr int kRowsPerLane = kStripRows * kVectors / kWarpSize;
  static constexpr int kRowBytes = kStageDepth * sizeof(float);
  static constexpr int kLineBytes = kStripRows * sizeof(float);
  static constexpr int kBlockBytes = kVectorValues * kLineBytes;

  FASTGEMM_DEVICE int lane() const { return static_cast<int>(lane_[0] % kWarpSize); }

  // The addresses are cheap to work out again, and there are no registers to keep them in.
  FASTGEMM_DEVICE void recompute_addresses() {
    ptx::fence_registers(lane_);
    ptx::fence_registers(further_);
  }

  // Of a value of vector 0. Another vector's number is XORed in, or in an MN-major buffer, added.
  static constexpr int k_major_offset(int row, int value) {
    const int run = value / kRun;
    return row * kRowBytes + run * kSwizzleBytes + ((row & 6) + run) * kVectorBytes +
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
      kWhole ? ptx::copy_async(to, from) : ptx::copy_async(to, from, l < left_ ? kVectorBytes : 0);
    } else if (kWhole || l < left_) {
      ptx::copy_word_async(to, from);
    } else {
      memory_as<float>(to) = 0;
    }
  }

  // Neighbouring lanes copy neighbouring runs of kLength values. kWhole promises a whole stage.
  template <int kLength, bool kWhole>
  FASTGEMM_DEVICE void copy_stage() const {
    if (!by_k_) {
      copy_mn_major<kLength, kWhole>();
    } else if constexpr (kLength == kRun) {
      copy_k_major_runs<kWhole>();
    } else {
      copy_k_major_words<kWhole>();
    }
  }

  // Eight lanes take a whole cache line; shorter runs would cost shared memory as much time.
  template <bool kWhole>
  FASTGEMM_DEVICE void copy_k_major_runs() const {
    const int vector = lane() % kVectors;
    const int mine =
        buffer_ + (k_major_offset(lane() / kVectors * kRowsPerLane, 0) ^ vector * kVectorBytes);
#pragma unroll
    for (int i = 0; i < kRowsPerLane; ++i) {
      const float* const from = next_ + further_[i] * ld_ + depth_of(vector, 0);
#pragma unroll
      for (int value = 0; value < kVectorValues; value += kRun) {
        copy<kRun, kWhole>(ptx::shared_memory() + (mine ^ k_major_offset(i, value)),
                           from + depth_of(0, value), depth_of(vector, value));
      }
    }
  }

  // The warp takes one row at a time.
  template <bool kWhole>
  FASTGEMM_DEVICE void copy_k_major_words() const {
    const int l = lane();
    const int mine = buffer_ + (k_major_offset(0, l % kRun) ^ l / kRun * kVectorBytes);
#pragma unroll 1
    for (int first = 0; first < kStripRows; first += kRowsPerLane) {
#pragma unroll
      for (int i = 0; i < kRowsPerLane; ++i) {
        const float* const from =
            ptx::shuffle_global(next_ + further_[i] * ld_, first / kRowsPerLane * kVectors) + l;
#pragma unroll
        for (int value = 0; value < kVectorValues; value += kRun) {
          copy<1, kWhole>(
              ptx::shared_memory() + (mine ^ k_major_offset(first, 0) ^ k_major_offset(i, value)),
              from + depth_of(0, value), l + depth_of(0, value));
        }
      }
    }
  }

  template <int kLength, bool kWhole>
  FASTGEMM_DEVICE void copy_mn_major() const {
    constexpr int kLanesPerLine = kStripRows / kLength;
    constexpr int kLinesAtOnce = kWarpSize / kLanesPerLine;
    const int row = lane() % kLanesPerLine * kLength;
    const float* const start = next_ + (row - lane() % kStripRows);
#pragma unroll 1
    for (int first = 0; first < kVectorValues; first += kLinesAtOnce) {
      const int line = first + lane() / kLanesPerLine;
      const int value = line % 4 * 2 + line / 4;
      std::byte* const to = ptx::shared_memory() + buffer_ + mn_major_offset(row, value);
      const float* from = start + depth_of(0, value) * ld_;
#pragma unroll
      for (int vector = 0; vector < kVectors;
           ++vector, from = ptx::opaque_global(from + kRun * ld_))
        copy<kLength, kWhole>(to + vector * kBlockBytes, from, depth_of(vector, value));
    }
  }

  const float* next_;
  std::int64_t ld_;
  int further_[kRowsPerLane] = {};  // how many rows on a lane's other K-major rows are
  std::uint32_t lane_[1];
  int left_;
  int buffer_;  // as an offset in shared memory
  bool by_k_;
  bool in_runs_;  // whether copies can be 16 bytes long
};

}  // namespace fastgemm::bf16x6
