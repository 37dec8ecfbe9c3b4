// What describes a kernel, and what follows from that. Each main loop's rows.h has its kernels.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string_view>

#include "core/problem.h"
#include "kernels/device_info.h"

namespace fastgemm {

enum class Family : std::uint8_t { simt, wmma, mma, wgmma };
inline constexpr std::array<std::string_view, 4> kFamilyNames{"simt", "wmma", "mma", "wgmma"};

// What a kernel multiplies. `f16x3` is FP32 as three FP16 products, and `bf16x6` as six BF16 ones.
enum class Format : std::uint8_t { f32, f16, bf16, tf32, f16x3, bf16x6, f64, c32, c64 };
inline constexpr auto kFormatNames = std::to_array<std::string_view>(
    {"f32", "f16", "bf16", "tf32", "f16x3", "bf16x6", "f64", "c32", "c64"});

constexpr Element input_of(Format format) {
  switch (format) {
    case Format::f16:
      return Element::f16;
    case Format::bf16:
      return Element::bf16;
    case Format::f32:
    case Format::tf32:
    case Format::f16x3:
    case Format::bf16x6:
      return Element::f32;
    case Format::f64:
      return Element::f64;
    case Format::c32:
      return Element::c32;
    case Format::c64:
      return Element::c64;
  }
  __builtin_unreachable();
}

// Into how many values of a shorter type the format splits each input.
constexpr int count_pieces(Format format) {
  return format == Format::f16x3 ? 2 : (format == Format::bf16x6 ? 3 : 1);
}

// Direct, dot and thin kernels favour A, so a plan may swap the two operands.
enum class Style : std::uint8_t {
  tiled,
  direct,  // wgmma: FP32 A goes through registers, and so needs no pre-pass
  dot,     // SIMT: a long A times a few rows of B
  thin,    // a long A times a skinny B, at any alignment; its warps_m warps lie along k
  plain,   // SIMT: any type, an element at a time; for tiny matrices, and where nothing else fits
  deep,    // SIMT: a few very long dot products; all threads lie along k
  staged,  // operands pass through registers, and so need no pre-pass
};

constexpr bool favours_a(Style style) {
  return style == Style::direct || style == Style::dot || style == Style::thin;
}

struct KernelSpec {
  Family family;
  Format format;
  int tile_m;
  int tile_n;
  int tile_k;
  int warps_m;  // the warps that multiply form a warps_m x warps_n grid over the tile
  int warps_n;
  int stages;  // tiles of A and B in shared memory at once; a staged kernel's second is in
               // registers
  Style style = Style::tiled;

  bool operator==(const KernelSpec&) const = default;
};

// Below these k, a format's own rounding could use up the classical error bound.
inline constexpr int kLeastF16x3K = 64;
inline constexpr int kLeastBf16x6K = 32;

template <class Rows>
constexpr std::size_t first_row_of(const Rows& rows, Family family, Format format) {
  std::size_t row = 0;
  while (rows[row].family != family || rows[row].format != format) ++row;
  return row;
}

constexpr bool is_tiled_bf16x6(const KernelSpec& spec) {
  return spec.format == Format::bf16x6 && spec.style == Style::tiled;
}

// How many blocks of a staged kernel share a multiprocessor's registers.
constexpr int staged_blocks(Format format, int threads) {
  return (format == Format::bf16x6 ? 384 : 512) / threads;
}

// An upper bound on the shared memory that the kernel asks for; each kernel asserts that it holds.
constexpr int shared_bytes_of(const KernelSpec& spec) {
  if (spec.style == Style::staged)
    return (spec.tile_m + spec.tile_n) * spec.tile_k * (spec.format == Format::bf16x6 ? 6 : 2);
  if (spec.family == Family::wgmma) return 227 * 1024;
  if (is_tiled_bf16x6(spec)) {  // three pieces of B in each stage, and A twice as floats
    return (spec.stages * spec.tile_n * 6 + 2 * spec.tile_m * 4) * spec.tile_k;
  }
  const Element input = input_of(spec.format);
  const int element_bytes = size_of(spec.family == Family::simt ? sum_of(input) : input);
  if (spec.style == Style::deep) return spec.warps_m * spec.tile_m * spec.tile_n * element_bytes;
  if (spec.style == Style::plain)
    return (spec.tile_m + spec.tile_n + 8) * spec.tile_k * element_bytes;
  if (spec.style == Style::thin) {  // a line has 16 more bytes, whichever way it runs
    const int lines = std::max(spec.tile_m, spec.tile_k) + std::max(spec.tile_n, spec.tile_k);
    return spec.stages * ((spec.tile_m + spec.tile_n) * spec.tile_k * element_bytes + 16 * lines);
  }
  const int padding_bytes = spec.family == Family::mma ? 0 : 16;
  return spec.stages * (spec.tile_m + spec.tile_n) * (spec.tile_k * element_bytes + padding_bytes);
}

// The other kernels load their operands with ordinary instructions.
constexpr bool uses_tensor_maps(const KernelSpec& spec) {
  return spec.family == Family::wgmma && spec.format != Format::bf16x6;
}

// Up to how many slices of k a cluster of the kernel's blocks can add up by itself. A block that
// splits its own A keeps the guard's findings on its slice, so it cannot.
inline constexpr int kMostWgmmaClusterSlices = 4;
constexpr int most_cluster_slices(const KernelSpec& spec) {
  if (spec.style == Style::thin) return 2;  // larger clusters start too slowly for it
  const bool splits_a = spec.format == Format::f16x3 && spec.style == Style::direct;
  return uses_tensor_maps(spec) && !splits_a ? kMostWgmmaClusterSlices : 1;
}

// wgmma can transpose only 16-bit operands as it reads them, and split operands are always K-major.
constexpr bool takes_mn_major_b(const KernelSpec& spec) {
  return spec.format != Format::f16x3 &&
         (spec.family != Family::wgmma || spec.format != Format::tf32);
}

constexpr bool takes_mn_major_a(const KernelSpec& spec) {
  return spec.style == Style::direct || takes_mn_major_b(spec);
}

// Whether the asynchronous copies of the tensor-core kernels can address a matrix.
template <class Matrix>
bool suits_async_copy(const Matrix& matrix) {
  constexpr std::int64_t kStrideLimitBytes = std::int64_t{1} << 40;
  return lines_aligned(matrix, 16) &&
         (matrix.ld | matrix.batch_stride) < kStrideLimitBytes / size_of(matrix.type);
}

inline constexpr int kCacheLineBytes = 128;

template <class Matrix>
bool on_cache_lines(const Matrix& matrix) {
  return lines_aligned(matrix, kCacheLineBytes);
}

}  // namespace fastgemm
