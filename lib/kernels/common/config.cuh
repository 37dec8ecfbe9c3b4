// A row of the catalog as compile-time constants, and the step from a run-time row to them.
#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "kernels/kernels.h"
#include "tile/lane_maps.h"

namespace fastgemm {

// The type that a kernel of this format reads from memory.
template <Format kFormat>
using StoredAs = std::tuple_element_t<
    static_cast<std::size_t>(kFormat == Format::f16x3 ? Element::f16 : input_of(kFormat)),
    std::tuple<float, Half, BFloat16, double, Complex<float>, Complex<double>>>;

// The store is most of such a kernel's code, and the same for all four layouts. So one kernel holds
// the loops of all, which compiles several times faster. Its kMajorA and kMajorB mean nothing.
constexpr bool holds_all_layouts(const KernelSpec& spec) {
  return (uses_tensor_maps(spec) && takes_mn_major_b(spec)) || spec.style == Style::staged;
}

template <class Rows, std::size_t kRow, Major kMajorOfA, Major kMajorOfB>
struct KernelConfig {
  static constexpr Format kFormat = Rows::kAll[kRow].format;
  static constexpr Style kStyle = Rows::kAll[kRow].style;
  static constexpr Major kMajorA = kMajorOfA;
  static constexpr Major kMajorB = kMajorOfB;
  static constexpr bool kHoldsAllLayouts = holds_all_layouts(Rows::kAll[kRow]);
  static constexpr int kTileM = Rows::kAll[kRow].tile_m;
  static constexpr int kTileN = Rows::kAll[kRow].tile_n;
  static constexpr int kTileK = Rows::kAll[kRow].tile_k;
  static constexpr int kWarpsN = Rows::kAll[kRow].warps_n;
  static constexpr int kWarps = Rows::kAll[kRow].warps_m * kWarpsN;
  static constexpr int kThreads = kWarps * kWarpSize;
  static constexpr int kWarpM = kTileM / Rows::kAll[kRow].warps_m;
  static constexpr int kWarpN = kTileN / kWarpsN;
  static constexpr int kStages = Rows::kAll[kRow].stages;
  static constexpr int kSharedLimit = shared_bytes_of(Rows::kAll[kRow]);

  using Input = StoredAs<kFormat>;
  // C holds this type or FP32.
  using CallerType = std::conditional_t<kFormat == Format::f16x3, float, Input>;

  // Where a warp's part of the tile starts.
  static constexpr Position warp_corner(int warp) {
    return {warp / kWarpsN * kWarpM, warp % kWarpsN * kWarpN};
  }
};

// Calls `body` with the KernelConfig of row kRow for the layouts in `args`.
template <class Rows, std::size_t kRow, class Body>
void with_layouts(const GemmArgs& args, Body&& body) {
  constexpr KernelSpec kSpec = Rows::kAll[kRow];
  [[maybe_unused]] const bool a_by_k = args.a.major == Major::k;
  [[maybe_unused]] const bool b_by_k = args.b.major == Major::k;
  if constexpr (takes_mn_major_b(kSpec) && !holds_all_layouts(kSpec)) {
    if (a_by_k && !b_by_k) return body(KernelConfig<Rows, kRow, Major::k, Major::mn>{});
    if (!a_by_k && !b_by_k) return body(KernelConfig<Rows, kRow, Major::mn, Major::mn>{});
  }
  if constexpr (takes_mn_major_a(kSpec) && !holds_all_layouts(kSpec)) {
    if (!a_by_k) return body(KernelConfig<Rows, kRow, Major::mn, Major::k>{});
  }
  body(KernelConfig<Rows, kRow, Major::k, Major::k>{});
}

// The same for `spec`. This instantiates `body` for every row of the family, format and style.
template <class Rows, Family kFamily, Format kFormat, Style kStyle, std::size_t kRow = 0,
          class Body>
void with_config(const KernelSpec& spec, const GemmArgs& args, Body&& body) {
  if constexpr (kRow < Rows::kAll.size()) {
    if constexpr (Rows::kAll[kRow].family == kFamily && Rows::kAll[kRow].format == kFormat &&
                  Rows::kAll[kRow].style == kStyle) {
      if (spec == Rows::kAll[kRow]) return with_layouts<Rows, kRow>(args, body);
    }
    with_config<Rows, kFamily, kFormat, kStyle, kRow + 1>(spec, args, body);
  }
}

}  // namespace fastgemm
