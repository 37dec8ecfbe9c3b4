#include "plan/cost_model.h"

#include <algorithm>

#include "core/integer.h"

namespace fastgemm {
namespace {

constexpr double kLaunchMicroseconds = 2.5;
constexpr double kMemoryEfficiency = 0.85;
// What one multiprocessor can move to and from the L2 cache.
constexpr double kLoadBytesPerCycle = 48;
constexpr double kStoreBytesPerCycle = 24;
constexpr double kTileStartCycles = 800;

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

double memory_microseconds(double bytes, const DeviceInfo& device) {
  return bytes / (device.memory_gb_per_s * kMemoryEfficiency * 1e3);
}

double kernel_microseconds(const Problem& panel, const Plan& plan, const DeviceInfo& device) {
  const KernelSpec& spec = *plan.kernel;
  const std::int64_t tiles = round_up(ceil_div(panel.m, spec.tile_m), plan.cluster) *
                             ceil_div(panel.n, spec.tile_n) * panel.batch * plan.slices;
  const auto waves = static_cast<double>(ceil_div(tiles, device.multiprocessors));
  const double area = spec.tile_m * spec.tile_n;
  const double multiply_cycles = area / (multiply_adds_per_cycle(spec, device) * spec.efficiency);
  const double load_cycles = (spec.tile_m + static_cast<double>(spec.tile_n) / plan.cluster) *
                             size_of(panel.input) / kLoadBytesPerCycle;
  const int result_bytes = plan.slices > 1 ? 4 : size_of(panel.c.type);
  const double tile_cycles =
      static_cast<double>(plan.k_per_slice) * std::max(multiply_cycles, load_cycles) +
      area * result_bytes / kStoreBytesPerCycle + kTileStartCycles;
  return waves * tile_cycles / (device.clock_ghz * 1e3);
}

}  // namespace

double modelled_microseconds(const Problem& panel, const Plan& plan, const DeviceInfo& device) {
  const auto operand_bytes = [&](const Operand& operand, std::int64_t rows) {
    return static_cast<double>(panel.copies_of(operand) * size_of(panel.input)) *
           static_cast<double>(rows * panel.k);
  };
  const double a_bytes = operand_bytes(panel.a, panel.m);
  const double b_bytes = operand_bytes(panel.b, panel.n);
  const double results = static_cast<double>(panel.batch) * static_cast<double>(panel.m * panel.n);

  double time =
      kLaunchMicroseconds +
      std::max(kernel_microseconds(panel, plan, device),
               memory_microseconds(a_bytes + b_bytes + results * size_of(panel.c.type), device));
  const auto add_pass = [&](double bytes) {
    time += kLaunchMicroseconds + memory_microseconds(bytes, device);
  };
  if (plan.prepass_a != Prepass::none) add_pass(2 * a_bytes);
  if (plan.prepass_b != Prepass::none) add_pass(2 * b_bytes);
  if (plan.slices > 1) add_pass(results * 4 * static_cast<double>(plan.slices));
  return time;
}

}  // namespace fastgemm
