#include "schemes/native/cost_model.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "core/integer.h"
#include "schemes/native/tuning.h"

namespace fastgemm {
namespace {

// How many of the kernel's blocks fit a multiprocessor, by shared memory and by registers.
std::int64_t resident_blocks(const KernelSpec& spec, const DeviceInfo& device) {
  constexpr int kRegisters = 65536;
  constexpr int kBesidesSums = 112;
  if (is_tiled_bf16x6(spec)) return 1;
  const int threads = 32 * spec.warps_m * spec.warps_n;
  if (spec.style == Style::staged) {
    return std::min(staged_blocks(spec.format, threads),
                    device.shared_bytes / shared_bytes_of(spec));
  }
  // Every warp of a thin kernel has sums for the whole tile, and with FMA four times over.
  const int copies =
      spec.style != Style::thin ? 1 : spec.warps_m * (spec.family == Family::simt ? 4 : 1);
  const int words = size_of(sum_of(input_of(spec.format))) / 4;
  const int registers = copies * words * spec.tile_m * spec.tile_n +
                        (spec.style == Style::deep ? kBesidesSums / 3 : kBesidesSums) * threads;
  return std::max(1, std::min(kRegisters / registers,
                              device.shared_bytes / std::max(shared_bytes_of(spec), 1)));
}

// Two limits that overlap well, but not perfectly.
double overlapped(double first, double second) {
  const auto sixth_power = [](double x) { return x * x * x * x * x * x; };
  return std::cbrt(std::sqrt(sixth_power(first) + sixth_power(second)));
}

// An operand as the kernel finds it, after any pre-pass.
struct Input {
  Operand operand;  // the caller's
  Prepass prepass;
  std::int64_t rows;
  int tile_rows;
};

class KernelModel {
 public:
  KernelModel(const Problem& part, const Plan& plan, const GpuProfile& gpu)
      : part_(part),
        plan_(plan),
        spec_(*plan.kernel),
        device_(gpu.info),
        rates_(gpu.rates),
        cost_(gpu.costs.kernels[row_of(spec_)]),
        shared_(gpu.costs.shared),
        a_{part.a, plan.prepass_a, part.m, spec_.tile_m},
        b_{part.b, plan.prepass_b, part.n, spec_.tile_n} {
    if (plan.swapped) {
      std::swap(a_, b_);
      std::swap(a_.tile_rows, b_.tile_rows);
    }
  }

  double on_gpu() const {
    const double cycles = overlapped(busiest_cycles(), cache_cycles());
    const double kernel = overlapped(cycles / (device_.clock_ghz * 1e3),
                                     memory_microseconds(memory_bytes(), cost_.memory_efficiency));
    return prepasses() + cost_.start_microseconds + kernel + reduction();
  }

  double on_cpu() const {
    const int launches = 1 + (is_repacked(a_) || is_repacked(b_) ? 1 : 0) +
                         (spec_.format == Format::f16x3 ? 2 : 0) + (plan_.slices > 1 ? 1 : 0);
    return shared_.call_microseconds + launches * shared_.launch_microseconds +
           (plan_.workspace_bytes != 0 ? shared_.workspace_microseconds : 0) +
           (uses_tensor_maps(spec_) ? shared_.tensor_map_microseconds : 0);
  }

 private:
  static bool is_repacked(const Input& input) {
    return input.prepass == Prepass::align || input.prepass == Prepass::transpose;
  }
  static bool stays_mn_major(const Input& input) {
    return input.operand.major == Major::mn && input.prepass <= Prepass::align;
  }
  static double tiles_of(const Input& input) {
    return static_cast<double>(ceil_div(input.rows, input.tile_rows));
  }
  static double rows_per_tile(const Input& input) {
    return static_cast<double>(input.rows) / tiles_of(input);
  }

  bool is_ragged(const Input& input) const { return !suits_async_copy(input.operand); }
  bool is_narrow(const Input& input) const {
    return input.operand.major == Major::mn &&
           input.rows * size_of(input.operand.type) < kCacheLineBytes;
  }
  double bytes_of(const Input& input) const {
    return static_cast<double>(part_.copies_of(input.operand) * size_of(input.operand.type)) *
           static_cast<double>(input.rows * part_.k);
  }
  double results() const {
    return static_cast<double>(part_.batch) * static_cast<double>(part_.m * part_.n) /
           (part_.triangle != Triangle::none ? 2 : 1);
  }
  double sum_bytes() const { return size_of(sum_of(part_.c.type)); }
  double partial_sum_bytes() const {
    return results() * sum_bytes() * static_cast<double>(plan_.slices);
  }

  double tiles() const {
    if (part_.triangle != Triangle::none)
      return static_cast<double>(count_tiles_in_triangle(part_, spec_, plan_.tuning.cluster) *
                                 plan_.all_slices());
    return static_cast<double>(round_up(ceil_div(a_.rows, a_.tile_rows), plan_.tuning.cluster) *
                               part_.batch * plan_.all_slices()) *
           tiles_of(b_);
  }

  double misalignment_factor(const Input& input) const {
    constexpr int kSectorBytes = 32;
    if (input.prepass != Prepass::none || on_cache_lines(input.operand)) return 1;
    if (lines_aligned(input.operand, kSectorBytes)) return cost_.off_line_factor;
    return is_ragged(input) ? cost_.ragged_load_factor : cost_.off_sector_factor;
  }

  // What a tile loads for each k, weighted by how awkward the loads are.
  double load_bytes(const Input& input, double rows) const {
    const double bytes = rows * size_of(input.operand.type) * misalignment_factor(input);
    return stays_mn_major(input) ? bytes * cost_.mn_major_load_factor : bytes;
  }

  // For each element. Only bf16x6 has a much slower store for these.
  double fusion_cycles() const {
    if (!is_tiled_bf16x6(spec_) || !(part_.fusion.any() || part_.c.has_pointers)) return 0;
    return suits_async_copy(part_.c) ? 0.15 : 0.5;
  }

  double store_cycles() const {
    const double elements = rows_per_tile(a_) * rows_per_tile(b_);
    if (plan_.slices > 1) return elements * sum_bytes() / cost_.store_bytes_per_cycle;
    const double cycles =
        elements * (size_of(part_.c.type) / cost_.store_bytes_per_cycle + fusion_cycles());
    if (on_cache_lines(part_.c)) return cycles;
    return cycles * shared_.skewed_store_factor +
           (suits_async_copy(part_.c) ? 0 : elements * cost_.ragged_store_cycles);
  }

  // For each k. In a single wave the slowest tile counts, and in many the mean.
  double load_cycles(double waves) const {
    double mean = 0;
    double slowest = 0;
    for (const Input& input : {a_, b_}) {
      const std::int64_t line_bytes = input.rows * size_of(input.operand.type);
      const auto cut_off = static_cast<double>(round_up(line_bytes, kCacheLineBytes) - line_bytes);
      const double cut_cycles = !stays_mn_major(input) || cut_off == 0
                                    ? 0
                                    : cost_.cut_line_cycles * cut_off / kCacheLineBytes +
                                          (is_narrow(input) ? cost_.narrow_line_cycles : 0);
      const auto most_rows =
          static_cast<double>(std::min<std::int64_t>(input.rows, input.tile_rows));
      mean += load_bytes(input, rows_per_tile(input)) / cost_.load_bytes_per_cycle +
              cut_cycles / tiles_of(input);
      slowest += load_bytes(input, most_rows) / cost_.load_bytes_per_cycle + cut_cycles;
    }
    return std::lerp(mean, slowest, 1 / waves);
  }

  // A large SIMT tile adds to totals in memory after each running sum, which shows if those are
  // short.
  double short_sums_factor() const {
    const int length = plan_.tuning.sum_length;
    return has_large_simt_tile(spec_) && length != 0 && length <= 64 ? shared_.short_sums_factor
                                                                     : 1;
  }

  // A tile of six BF16 products is halved, twice at most, to fit either side of a narrow C.
  int multiplied_cols() const {
    if (!is_tiled_bf16x6(spec_)) return spec_.tile_n;
    const auto fitting = std::bit_ceil(static_cast<std::uint64_t>(std::min(a_.rows, b_.rows)));
    return static_cast<int>(std::clamp<std::uint64_t>(fitting, 32, spec_.tile_n));
  }

  // A staged kernel passes over the steps beyond the end of k, which saves about half their time.
  double multiplied_depth() const {
    const auto depth = static_cast<double>(plan_.k_per_slice / plan_.cluster_slices.count);
    if (spec_.style != Style::staged) return depth;
    return (depth + std::min(depth, static_cast<double>(round_up(part_.k, 16)))) / 2;
  }

  // The time of the busiest multiprocessor: bound by its rates when it is full, and otherwise by
  // the waits of one block.
  double busiest_cycles() const {
    const double share = tiles() / device_.multiprocessors;
    const double waves = std::lerp(std::ceil(share), share, std::min(cost_.relief, 1.0));
    const double depth = multiplied_depth();
    const auto whole_share = [](const Input& input) {
      return input.rows % input.tile_rows == 0 ? 1 : 1 - 1 / tiles_of(input);
    };
    const double at_edge = 1 - whole_share(a_) * whole_share(b_);

    const double load = load_cycles(std::ceil(share));
    const double multiply = spec_.tile_m * multiplied_cols() /
                            multiply_adds_per_cycle(spec_, rates_) / cost_.efficiency *
                            short_sums_factor();
    const double store = store_cycles();
    const double when_full = waves * (depth * overlapped(multiply, load) + store +
                                      cost_.tile_cycles + at_edge * cost_.edge_cycles);

    const double rounds = std::ceil(share / static_cast<double>(resident_blocks(spec_, device_)));
    const double lone_step =
        cost_.lone_cycles_per_step * (at_edge > 0 ? cost_.lone_edge_factor : 1) +
        spec_.tile_k * load * cost_.lone_load_share;
    const double when_alone = rounds * (depth / spec_.tile_k * lone_step + cost_.lone_cycles +
                                        store + (at_edge > 0 ? cost_.edge_cycles : 0));
    return overlapped(when_full, when_alone);
  }

  double cache_cycles() const {
    return tiles() / device_.multiprocessors *
           static_cast<double>(plan_.k_per_slice / plan_.cluster_slices.count) *
           (load_bytes(a_, rows_per_tile(a_)) +
            load_bytes(b_, rows_per_tile(b_)) / plan_.tuning.cluster) /
           cost_.cache_bytes_per_cycle;
  }

  double beyond_cache(double bytes) const {
    return bytes * bytes / (bytes + shared_.cache_megabytes * 1e6);
  }

  double memory_bytes() const {
    double bytes =
        plan_.slices > 1 ? beyond_cache(partial_sum_bytes()) : results() * size_of(part_.c.type);
    for (const Input& input : {a_, b_}) {
      bytes += input.prepass == Prepass::none
                   ? bytes_of(input) *
                         std::lerp(1.0, misalignment_factor(input), cost_.off_line_memory_share)
                   : beyond_cache(bytes_of(input));
    }
    return bytes;
  }

  double memory_microseconds(double bytes, double efficiency) const {
    return bytes / (device_.memory_gb_per_s * efficiency * 1e3);
  }

  const PassCost& pass_for(const Input& input) const {
    if (input.prepass == Prepass::align) return shared_.align;
    if (input.prepass == Prepass::transpose) return shared_.transpose;
    return input.operand.major == Major::k ? shared_.split_k_major : shared_.split_mn_major;
  }

  // Operands that are both split, or both repacked, share a launch.
  double prepasses() const {
    double repack_start = 0;
    double split_start = 0;
    double moving = 0;
    for (const Input& input : {a_, b_}) {
      if (input.prepass == Prepass::none) continue;
      const PassCost& pass = pass_for(input);
      double& start = is_repacked(input) ? repack_start : split_start;
      start = std::max(start, pass.start_microseconds);
      moving += memory_microseconds(bytes_of(input) + beyond_cache(bytes_of(input)),
                                    pass.memory_efficiency) *
                (is_ragged(input) ? pass.ragged_factor : 1) *
                (is_narrow(input) ? pass.narrow_factor : 1);
    }
    return repack_start + split_start + moving;
  }

  double reduction() const {
    if (plan_.slices == 1) return plan_.cluster_slices.count > 1 ? 1.2 : 0;
    const PassCost& pass = shared_.reduce;
    const double c_bytes =
        results() * size_of(part_.c.type) * (suits_async_copy(part_.c) ? 1 : pass.ragged_factor);
    return pass.start_microseconds +
           memory_microseconds(partial_sum_bytes() + c_bytes, pass.memory_efficiency);
  }

  const Problem& part_;
  const Plan& plan_;
  const KernelSpec& spec_;
  const DeviceInfo& device_;
  const Rates& rates_;
  const KernelCost& cost_;
  const SharedCosts& shared_;
  Input a_;  // in the kernel's order
  Input b_;
};

}  // namespace

double Microseconds::in_all() const { return overlapped(on_gpu, on_cpu); }

double modelled_passes(int passes, double bytes_moved, const GpuProfile& gpu) {
  const SharedCosts& shared = gpu.costs.shared;
  return shared.workspace_microseconds / 2 + passes * shared.reduce.start_microseconds +
         bytes_moved / (gpu.info.memory_gb_per_s * shared.align.memory_efficiency * 1e3);
}

Microseconds modelled_time(const Problem& part, const Plan& plan, const GpuProfile& gpu) {
  const KernelModel model(part, plan, gpu);
  return {model.on_gpu(), model.on_cpu()};
}

}  // namespace fastgemm
