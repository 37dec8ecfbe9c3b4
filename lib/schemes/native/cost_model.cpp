#include "schemes/native/cost_model.h"

#include <algorithm>
#include <bit>

#include "core/integer.h"
#include "schemes/native/tuning.h"

namespace fastgemm {
namespace {

// Two limits that overlap well, but not perfectly.
double overlapped(double first, double second) {
  constexpr double kLossAtATie = 0.12;
  const double longer = std::max(first, second);
  return longer + kLossAtATie * std::max(3 * std::min(first, second) - 2 * longer, 0.0);
}

double as_double(std::int64_t count) { return static_cast<double>(count); }

double count_results(const Problem& problem) {
  return as_double(problem.batch) * as_double(problem.m * problem.n) *
         (problem.triangle != Triangle::none ? 0.5 : 1);
}

// A tile of six BF16 products is halved, twice at most, to fit either side of a skinny C.
int multiplied_cols(const KernelSpec& spec, const Problem& problem) {
  if (!is_tiled_bf16x6(spec)) return spec.tile_n;
  const auto fitting = std::bit_ceil(static_cast<std::uint64_t>(std::min(problem.m, problem.n)));
  return static_cast<int>(std::clamp<std::uint64_t>(fitting, 32, spec.tile_n));
}

}  // namespace

ProblemModel::ProblemModel(const Problem& part, const GpuProfile& gpu)
    : part_(part),
      gpu_(gpu),
      shared_(gpu.costs.shared),
      microseconds_per_cycle_(1e-3 / gpu.info.clock_ghz),
      microseconds_per_byte_(1e-3 / gpu.info.memory_gb_per_s),
      per_multiprocessor_(1.0 / gpu.info.multiprocessors),
      results_(count_results(part)),
      c_bytes_(results_ * size_of(part.c.type) * (part.beta != 0 ? 2 : 1)),
      is_c_ragged_(!suits_async_copy(part.c)),
      is_c_skewed_(!on_cache_lines(part.c)),
      a_(input_from(part.a, part.m)),
      b_(input_from(part.b, part.n)) {}

ProblemModel::Input ProblemModel::input_from(const Operand& operand, std::int64_t rows) const {
  constexpr int kSectorBytes = 32;
  const std::int64_t line_bytes = rows * size_of(operand.type);
  const bool is_ragged = !suits_async_copy(operand);
  const double off_line = lines_aligned(operand, kSectorBytes)
                              ? shared_.off_line_share
                              : (is_ragged ? 1 : shared_.off_sector_share);
  return {.rows = rows,
          .bytes = as_double(part_.copies_of(operand)) * as_double(line_bytes) * as_double(part_.k),
          .misalignment = on_cache_lines(operand) ? 0 : off_line,
          .cut_off = as_double(-line_bytes & (kCacheLineBytes - 1)) / kCacheLineBytes,
          .is_mn_major = operand.major == Major::mn,
          .is_ragged = is_ragged,
          .is_skinny = operand.major == Major::mn && line_bytes < kCacheLineBytes};
}

double ProblemModel::least_microseconds(const KernelSpec& spec) const {
  const LoopCost& cost = gpu_.costs.of(spec);
  const double cycles = results_ * as_double(part_.k) * per_multiprocessor_ /
                        (multiply_adds_per_cycle(spec, gpu_.rates) * cost.efficiency);
  return std::max(
      shared_.call_microseconds + shared_.launch_microseconds,
      cost.start_microseconds + std::max(cycles * microseconds_per_cycle_,
                                         (a_.bytes + b_.bytes) * microseconds_per_byte_));
}

KernelModel::KernelModel(const ProblemModel& problem, const Plan& plan)
    : problem_(&problem),
      spec_(plan.kernel),
      cost_(&problem.gpu_.costs.of(*spec_)),
      swapped_(plan.swapped),
      microseconds_per_byte_(problem.microseconds_per_byte_ / cost_->memory_efficiency) {
  const Problem& part = problem.part_;
  const SharedCosts& shared = problem.shared_;
  const int sums = spec_->tile_m * multiplied_cols(*spec_, part);
  multiply_cycles_ =
      sums / (multiply_adds_per_cycle(*spec_, problem.gpu_.rates) * cost_->efficiency);
  const double elements = add_input(problem.a_, plan.prepass_a, swapped_) *
                          add_input(problem.b_, plan.prepass_b, !swapped_);
  tiles_ = as_double(count_tiles(part, *spec_, swapped_, 1));

  double each = cost_->store_cycles + (problem.is_c_skewed_ ? shared.skewed_store_cycles : 0);
  if (problem.is_c_ragged_) each += cost_->ragged_store_cycles;
  if (part.beta != 0)
    each += cost_->old_value_cycles * (problem.is_c_ragged_ ? shared.ragged_read_factor : 1);
  // Only FP32 kernels that store by TMA add a bias on their fastest path.
  const bool has_fast_bias = uses_tensor_maps(*spec_) && part.c.type == Element::f32;
  if ((part.fusion.any() && !has_fast_bias) || part.c.has_pointers)
    each += shared.general_store_cycles;
  const double of_tile = cost_->tile_cycles + sums * cost_->sum_cycles;
  store_cycles_ = of_tile + elements * each;
  partial_store_cycles_ = of_tile + elements * cost_->store_cycles;
}

double KernelModel::add_input(const ProblemModel::Input& input, Prepass prepass, bool is_b) {
  const SharedCosts& shared = problem_->shared_;
  double misalignment = input.misalignment * (cost_->misaligned_load_factor - 1);
  if (prepass != Prepass::none) {
    // Operands that are both split, or both repacked, share a launch.
    const bool is_split = prepass == Prepass::split;
    const PassCost& pass = is_split
                               ? (input.is_mn_major ? shared.split_mn_major : shared.split_k_major)
                               : (prepass == Prepass::align ? shared.align : shared.transpose);
    double& start = is_split ? split_microseconds_ : repack_microseconds_;
    start = std::max(start, pass.start_microseconds);
    moving_microseconds_ += 2 * input.bytes * problem_->microseconds_per_byte_ /
                            pass.memory_efficiency * (input.is_ragged ? pass.ragged_factor : 1) *
                            (input.is_skinny ? pass.skinny_factor : 1);
    misalignment = 0;
  } else if (input.is_ragged) {
    ragged_cycles_ = cost_->ragged_load_cycles * spec_->tile_m * spec_->tile_n / 64;
  }
  input_bytes_ += input.bytes * (1 + misalignment * shared.misaligned_memory_share);

  const double share = 1 / as_double(ceil_div(input.rows, is_b ? spec_->tile_n : spec_->tile_m));
  const double rows = as_double(input.rows) * share;
  double bytes = rows * size_of(problem_->part_.a.type) * (1 + misalignment);
  if (input.is_mn_major && prepass <= Prepass::align) {
    bytes *= cost_->mn_major_load_factor;
    load_cycles_ += cost_->cut_line_cycles * input.cut_off * share;
  }
  load_cycles_ += bytes / cost_->load_bytes_per_cycle;
  loaded_bytes_[is_b ? 1 : 0] = bytes;
  return rows;
}

double KernelModel::least_microseconds() const {
  const double cycles =
      tiles_ * problem_->per_multiprocessor_ *
      (as_double(problem_->part_.k) * (overlapped(multiply_cycles_, load_cycles_) + ragged_cycles_ +
                                       cost_->step_cycles / spec_->tile_k) +
       partial_store_cycles_);
  const double before =
      repack_microseconds_ + split_microseconds_ + moving_microseconds_ + cost_->start_microseconds;
  return before + overlapped(cycles * problem_->microseconds_per_cycle_,
                             input_bytes_ * microseconds_per_byte_);
}

Microseconds KernelModel::time(const Slices& slices) const {
  const ProblemModel& problem = *problem_;
  const Problem& part = problem.part_;
  const SharedCosts& shared = problem.shared_;
  const DeviceInfo& device = problem.gpu_.info;
  const KernelSpec& spec = *spec_;
  const bool in_pairs = cluster_size_for(part, spec, swapped_, slices, device) == 2;
  const double share = (in_pairs ? as_double(count_tiles(part, spec, swapped_, 2)) : tiles_) *
                       as_double(slices.count) * problem.per_multiprocessor_;
  const double steps = as_double(slices.k_each) / spec.tile_k;
  // A staged kernel passes over the steps beyond the end of k, which saves about half their time.
  const double depth =
      spec.style != Style::staged
          ? as_double(slices.k_each)
          : as_double(slices.k_each + std::min(slices.k_each, round_up(part.k, 16))) / 2;
  const bool has_short_sums = has_large_simt_tile(spec) && sum_length_for(part, spec, slices) == 64;
  const double multiply = multiply_cycles_ * (has_short_sums ? shared.short_sums_factor : 1);
  const bool reduces = slices.in_memory() > 1;
  const double of_block = depth * (overlapped(multiply, load_cycles_) + ragged_cycles_) +
                          steps * cost_->step_cycles +
                          (reduces ? partial_store_cycles_ : store_cycles_);

  // The busiest multiprocessor takes its blocks in rounds. Each is bound by its rates, or by the
  // waits of one block, which show most in a last round that is not full.
  const auto whole = [](double count) {
    return as_double(static_cast<std::int64_t>(count + 0.9999));
  };
  const double waves = whole(share);
  const double at_once = waves == 1 ? 1 : as_double(resident_blocks(spec, device));
  const double full_rounds = whole(waves / at_once) - 1;
  const double in_last = waves - shared.relief * (waves - share) - full_rounds * at_once;
  const double when_alone = steps * cost_->lone_step_cycles + shared.lone_share * of_block;
  const double of_rounds = full_rounds * overlapped(at_once * of_block, when_alone) +
                           overlapped(in_last * of_block, when_alone);
  const double from_cache =
      share * depth * (loaded_bytes_[0] + loaded_bytes_[1] * (in_pairs ? 0.5 : 1)) /
      (shared.cache_bytes_per_cycle * (slices.in_cluster ? shared.cluster_cache_share : 1));
  const double cycles = overlapped(of_rounds, from_cache);

  const double sum_bytes =
      problem.results_ * size_of(sum_of(part.c.type)) * as_double(slices.count);
  const double written = shared.written_byte_factor * (reduces ? sum_bytes : problem.c_bytes_);
  double on_gpu = repack_microseconds_ + split_microseconds_ + moving_microseconds_ +
                  cost_->start_microseconds +
                  overlapped(cycles * problem.microseconds_per_cycle_,
                             (input_bytes_ + written) * microseconds_per_byte_);
  if (reduces) {
    const PassCost& pass = shared.reduce;
    on_gpu += pass.start_microseconds +
              (sum_bytes + problem.c_bytes_ * (problem.is_c_ragged_ ? pass.ragged_factor : 1)) *
                  problem.microseconds_per_byte_ / pass.memory_efficiency;
  } else if (slices.in_cluster) {
    on_gpu += spec.tile_m * spec.tile_n * cost_->cluster_cycles * problem.microseconds_per_cycle_;
  }

  const int passes =
      int{repack_microseconds_ != 0} + 2 * int{split_microseconds_ != 0} + int{reduces};
  return {on_gpu, shared.call_microseconds + (1 + passes) * shared.launch_microseconds +
                      (passes != 0 ? shared.workspace_microseconds : 0) +
                      (uses_tensor_maps(spec) ? shared.tensor_map_microseconds : 0)};
}

std::int64_t resident_blocks(const KernelSpec& spec, const DeviceInfo& device) {
  constexpr int kRegisters = 65536;
  constexpr int kBesidesSums = 112;
  if (is_tiled_bf16x6(spec) || uses_tensor_maps(spec)) return 1;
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

double Microseconds::in_all() const { return overlapped(on_gpu, on_cpu); }

double modelled_passes(int passes, double bytes_moved, const GpuProfile& gpu) {
  const SharedCosts& shared = gpu.costs.shared;
  return shared.workspace_microseconds / 2 + passes * shared.reduce.start_microseconds +
         bytes_moved / (gpu.info.memory_gb_per_s * shared.align.memory_efficiency * 1e3);
}

}  // namespace fastgemm
