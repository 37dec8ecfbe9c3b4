// Where the elements of a tile lie in shared memory. Each layout keeps the accesses of the
// instructions that use it free of bank conflicts.
//
// A tile is `lines` that are contiguous in global memory. offset(line, along) is in bytes.
#pragma once

namespace fastgemm {

inline constexpr int kVectorBytes = 16;    // the widest access by one thread
inline constexpr int kSwizzleBytes = 128;  // all 32 banks

// Lines are cut into blocks 128 bytes wide, and the vectors of each line are permuted by its
// number. With kLinesPerCycle = 8 this is the 128-byte swizzle of TMA and wgmma, and suits
// ldmatrix. With 4 it moves pairs of vectors, for reading eight words from each of four lines.
template <int kElementBytes, int kLines, int kLinesPerCycle = 8>
struct SwizzledLayout {
  static constexpr int offset(int line, int along) {
    const int byte = along * kElementBytes;
    const int twist = (line & (kLinesPerCycle - 1)) * (kSwizzleBytes / kLinesPerCycle);
    return static_cast<int>(static_cast<unsigned>(byte) / kSwizzleBytes) *
               (kLines * kSwizzleBytes) +
           line * kSwizzleBytes + ((byte & (kSwizzleBytes - 1)) ^ twist);
  }

  // The offset of the element `lines` and `along` further on, in a form that needs few registers.
  // `lines` must be whole cycles, and adding `along` must not carry.
  static constexpr int moved(int from, int lines, int along) {
    const int within_panel = along * kElementBytes % kSwizzleBytes;
    return (from ^ within_panel) + offset(lines, along) - within_panel;
  }
};

// WMMA takes only a constant pitch, so its lines are padded instead.
template <int kElementBytes, int kLineLength, int kPadding>
struct PaddedLayout {
  static constexpr int kPitch = kLineLength + kPadding;

  static constexpr int offset(int line, int along) {
    return (line * kPitch + along) * kElementBytes;
  }
};

// FP32 values by k, then by row, for the SIMT kernel. Each group of four k is shifted along the
// banks, so that a warp can scatter runs of four k from neighbouring rows at once.
template <int kRows, int kDepth>
struct SkewedLayout {
  static constexpr int kSkew = 32 / (kDepth / 4);
  static_assert(kSkew % 4 == 0, "runs of four stay aligned");
  static constexpr int kFloats = kDepth * kRows + kDepth / 4 * kSkew;

  static constexpr int index(int l, int row) { return l * kRows + l / 4 * kSkew + row; }
};

}  // namespace fastgemm
