#include "plan/cost_model.h"

#include <algorithm>
#include <cmath>

#include "core/integer.h"
#include "plan/fitted_costs.h"

namespace fastgemm {
namespace {

// FP16 multiply-adds with FP32 sums, per cycle and multiprocessor, through mma.sync or WMMA.
double warp_tensor_rate(const DeviceInfo& device) {
  if (device.sm == 90) return 1200;
  if (device.sm == 80 || (device.sm >= 100 && device.sm < 120)) return 1024;
  // GeForce cards accumulate in FP32 at half the rate of their professional twins.
  return device.name.find("GeForce") == std::string::npos ? 512 : 256;
}

double multiply_adds_per_cycle(const KernelSpec& spec, const DeviceInfo& device) {
  if (spec.family == Family::simt) return device.sm <= 80 ? 64 : 128;
  const double rate = spec.family == Family::wgmma ? 2048 : warp_tensor_rate(device);
  if (spec.format == Format::split) return rate / 3;
  return spec.format == Format::tf32 ? rate / 2 : rate;
}

double memory_microseconds(double bytes, double efficiency, const DeviceInfo& device) {
  return bytes / (device.memory_gb_per_s * efficiency * 1e3);
}

// Two limits that overlap well, but not perfectly.
double overlapped(double first, double second) {
  return std::sqrt(std::sqrt(first * first * first * first + second * second * second * second));
}

// The time of the busiest multiprocessor.
double tile_microseconds(const Problem& panel, const Plan& plan, const DeviceInfo& device,
                         const KernelCost& cost, const SharedCosts& shared) {
  const KernelSpec& spec = *plan.kernel;
  const std::int64_t m = plan.swapped ? panel.n : panel.m;
  const std::int64_t n = plan.swapped ? panel.m : panel.n;
  const std::int64_t tiles = round_up(ceil_div(m, spec.tile_m), plan.cluster) *
                             ceil_div(n, spec.tile_n) * panel.batch * plan.slices;
  const auto whole_waves = static_cast<double>(ceil_div(tiles, device.multiprocessors));
  const double waves = std::lerp(whole_waves, static_cast<double>(tiles) / device.multiprocessors,
                                 std::min(cost.relief, 1.0));
  const auto depth = static_cast<double>(plan.k_per_slice);
  const auto rows = static_cast<double>(std::min<std::int64_t>(m, spec.tile_m));
  const auto cols = static_cast<double>(std::min<std::int64_t>(n, spec.tile_n));

  const bool has_edges = m % spec.tile_m != 0 || n % spec.tile_n != 0;
  const double multiply =
      depth * spec.tile_m * spec.tile_n / multiply_adds_per_cycle(spec, device) *
      (waves / cost.efficiency + cost.alone * (has_edges ? cost.edge_factor : 1));
  const auto load_cycles = [&](bool first, double tile_rows) {
    const bool is_a = first != plan.swapped;
    const Operand& operand = is_a ? panel.a : panel.b;
    const Prepass prepass = is_a ? plan.prepass_a : plan.prepass_b;
    const int bytes = size_of(panel.input);
    double cycles = tile_rows * bytes / cost.load_bytes_per_cycle;
    if (prepass == Prepass::none && !on_cache_lines(operand, panel.input)) {
      cycles *= suits_copy_engine(operand, panel.input) ? cost.skewed_load_factor
                                                        : cost.ragged_load_factor;
    }
    const bool narrow = operand.major == Major::mn && (first ? m : n) * bytes < kCacheLineBytes;
    return narrow && prepass <= Prepass::align ? cycles + cost.narrow_load_cycles : cycles;
  };
  const double load =
      whole_waves * depth * (load_cycles(true, rows) + load_cycles(false, cols / plan.cluster));
  const int result_bytes = plan.slices > 1 ? 4 : size_of(panel.c.type);
  double store = rows * cols * result_bytes / cost.store_bytes_per_cycle;
  if (plan.slices == 1 && !on_cache_lines(panel.c, panel.c.type)) {
    store *= suits_copy_engine(panel.c, panel.c.type) ? shared.skewed_store_factor
                                                      : shared.ragged_store_factor;
  }
  return (overlapped(multiply, load) + waves * (store + cost.tile_cycles)) /
         (device.clock_ghz * 1e3);
}

}  // namespace

const Costs& fitted_costs() {
  static const Costs costs = [] {
    Costs all{kFittedShared, {}};
    for (const KernelSpec& spec : kCatalog) {
      for (const FittedKernel& fitted : kFittedKernels) {
        if (fitted.name == name_of(spec)) all.kernels[row_of(spec)] = fitted.cost;
      }
    }
    return all;
  }();
  return costs;
}

double modelled_microseconds(const Problem& panel, const Plan& plan, const DeviceInfo& device,
                             const Costs& costs) {
  const KernelCost& cost = costs.kernels[row_of(*plan.kernel)];
  const SharedCosts& shared = costs.shared;
  const auto operand_bytes = [&](const Operand& operand, std::int64_t rows) {
    return static_cast<double>(panel.copies_of(operand) * size_of(panel.input)) *
           static_cast<double>(rows * panel.k);
  };
  const double a_bytes = operand_bytes(panel.a, panel.m);
  const double b_bytes = operand_bytes(panel.b, panel.n);
  const double results = static_cast<double>(panel.batch) * static_cast<double>(panel.m * panel.n);
  const double c_bytes = results * size_of(panel.c.type);
  const double written = plan.slices > 1 ? results * 4 * static_cast<double>(plan.slices) : c_bytes;

  double on_card =
      cost.start_microseconds +
      overlapped(tile_microseconds(panel, plan, device, cost, shared),
                 memory_microseconds(a_bytes + b_bytes + written, cost.memory_efficiency, device));
  int launches = 1;
  const auto add_pass = [&](const PassCost& pass, double bytes) {
    on_card += pass.start_microseconds + memory_microseconds(bytes, pass.memory_efficiency, device);
    ++launches;
  };
  double split_bytes = 0;
  for (const auto& [prepass, bytes] :
       {std::pair{plan.prepass_a, a_bytes}, {plan.prepass_b, b_bytes}}) {
    if (prepass == Prepass::align) add_pass(shared.align, 2 * bytes);
    if (prepass == Prepass::transpose) add_pass(shared.transpose, 2 * bytes);
    if (prepass == Prepass::split) split_bytes += 2 * bytes;
  }
  if (split_bytes != 0) {
    add_pass(shared.split, split_bytes);
    ++launches;
  }
  if (plan.slices > 1) add_pass(shared.reduce, written + c_bytes);

  const double on_cpu = shared.call_microseconds + launches * shared.launch_microseconds +
                        (plan.workspace_bytes != 0 ? shared.workspace_microseconds : 0);
  return overlapped(on_card, on_cpu);
}

}  // namespace fastgemm
