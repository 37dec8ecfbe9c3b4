#include "schemes/native/tuning.h"

#include <algorithm>

#include "core/integer.h"
#include "tile/tile_order.h"

namespace fastgemm {
namespace {

// Whether sharing B's loads gains more than waiting for each other costs. A lone warpgroup of
// 16-bit values hides that wait badly, and gains only where lines off the cache's double the loads.
bool gains_from_pairs(const KernelSpec& spec, const Problem& part) {
  if (size_of(part.a.type) != 2) return spec.tile_n >= 128;
  if (spec.tile_m >= 128) return spec.tile_n >= 96;
  return spec.tile_n >= 128 && !(on_cache_lines(part.a) && on_cache_lines(part.b));
}

// Long tiles are bound by the GPU's power. If fewer clusters finish in as many waves, and each
// wave is then whole columns of a band, more reads hit the cache and the clock stays higher.
int clusters_for(const TileOrder& order, std::int64_t k_per_slice, int room) {
  constexpr int kLongK = 4096;
  const auto positions = static_cast<int>(order.count());
  const int most = std::min(positions, room);
  const int fewest = ceil_div(positions, ceil_div(positions, most));
  const bool pays = k_per_slice >= kLongK && order.tiles_n > 1 &&
                    fewest % static_cast<int>(order.band_height) == 0;
  return pays ? fewest : most;
}

Tuning tune_tma_kernel(const Problem& part, const Plan& plan, const DeviceInfo& device) {
  const KernelSpec& spec = *plan.kernel;
  const auto rows = static_cast<int>(plan.swapped ? part.n : part.m);
  const auto cols = static_cast<int>(plan.swapped ? part.m : part.n);
  const std::int64_t layers = part.batch * plan.slices.in_memory();
  const int cluster = cluster_size_for(part, spec, plan.swapped, plan.slices, device);
  const TileOrder order =
      make_tile_order(rows, cols, layers, spec.tile_m * cluster, spec.tile_n, part.triangle);
  const std::int64_t result_mebibytes =
      (part.m * part.n * layers >> 20) *
      size_of(plan.slices.in_memory() > 1 ? Element::f32 : part.c.type);
  // A small C stays in the L2 cache, unless an operand that is read only once pushes it out. A
  // large one cannot stay, and with a short k is written faster if the cache does not try to keep
  // it.
  const bool small_result = result_mebibytes <= 12;
  return {
      .cluster = cluster,
      .clusters = clusters_for(order, plan.slices.k_in_memory(), device.multiprocessors / cluster),
      .evicts_a = small_result && order.tiles_n == 1,
      .evicts_b = small_result && order.tiles_m == 1,
      .evicts_c = plan.slices.in_memory() == 1 && part.k <= 512 && result_mebibytes > 64};
}

}  // namespace

// Errors are least with running sums of about the square root of k. They are dear for a large
// tile, which takes the length of a good CPU BLAS's, or if k is sliced, that of cuBLAS's.
int sum_length_for(const Problem& part, const KernelSpec& spec, const Slices& slices) {
  if (part.a.type != Element::f32 || part.math != Math::fp32) return 0;
  if (has_large_simt_tile(spec)) return slices.count > 1 ? 64 : 256;
  if (slices.k_each > 8192) return 256;
  return slices.k_each > 1024 ? 64 : 32;
}

// A pair of blocks needs two rows of tiles, and an odd row out wastes a block.
int cluster_size_for(const Problem& part, const KernelSpec& spec, bool swapped,
                     const Slices& slices, const DeviceInfo& device) {
  if (!uses_tensor_maps(spec) || slices.in_cluster || device.largest_cluster < 2 ||
      !gains_from_pairs(spec, part))
    return 1;
  const std::int64_t tiles = ceil_div(swapped ? part.n : part.m, spec.tile_m);
  // So does each step of a triangle's edge, which matters if it takes another wave.
  const auto waves = [&](int cluster) {
    return ceil_div(count_tiles(part, spec, swapped, cluster) * slices.count,
                    device.multiprocessors);
  };
  const bool pays = (tiles % 2 == 0 || tiles > 32) &&
                    (part.triangle == Triangle::none || waves(2) <= waves(1) * 17 / 16);
  return pays ? 2 : 1;
}

std::int64_t count_tiles(const Problem& part, const KernelSpec& spec, bool swapped, int cluster) {
  const int height = spec.tile_m * cluster;
  const std::int64_t positions =
      part.triangle == Triangle::none
          ? ceil_div(swapped ? part.n : part.m, height) *
                ceil_div(swapped ? part.m : part.n, spec.tile_n)
          : make_tile_order(part.m, part.n, 1, height, spec.tile_n, part.triangle).count();
  return positions * part.batch * cluster;
}

Tuning tune(const Problem& part, const Plan& plan, const DeviceInfo& device) {
  const KernelSpec& spec = *plan.kernel;
  if (uses_tensor_maps(spec)) return tune_tma_kernel(part, plan, device);
  const bool is_tiled_simt = spec.family == Family::simt && spec.style == Style::tiled;
  return {.sum_length = is_tiled_simt ? sum_length_for(part, spec, plan.slices) : 0};
}

}  // namespace fastgemm
