#include "plan/cublas_model.h"

#include <algorithm>

#include "core/error_bound.h"
#include "core/integer.h"
#include "core/small_product.h"
#include "routines/lowering.h"

namespace fastgemm {
namespace {

bool is_double(const Problem& problem) { return part_of(problem.a.type) == Element::f64; }

bool uses_tensor_cores(const Problem& problem) {
  return is_tensor_core_input(problem.a.type) ||
         (problem.math == Math::tf32 && !is_double(problem));
}

bool all_aligned(const Problem& problem, int bytes) {
  return lines_aligned(problem.a, bytes) && lines_aligned(problem.b, bytes) &&
         lines_aligned(problem.c, bytes);
}

double elements(std::int64_t copies, std::int64_t rows, std::int64_t cols) {
  return static_cast<double>(copies) * static_cast<double>(rows) * static_cast<double>(cols);
}

double microseconds_to_move(double count, Element type, const DeviceInfo& gpu) {
  return count * size_of(type) / (gpu.memory_gb_per_s * 1e3);
}

// With a leading dimension that is no multiple of 16 bytes, cuBLAS falls back on older kernels.
// Their narrow loads hold them to these shares of mma.sync's rate on Hopper, but hardly slow down
// the slower tensor cores of a GeForce.
double multiply_adds_per_cycle(const Problem& problem, const Rates& rates) {
  const int real_products = is_complex(problem.a.type) ? 4 : 1;
  if (is_double(problem)) return 0.88 * std::max(rates.fma64, rates.mma64) / real_products;
  if (!uses_tensor_cores(problem)) return 0.79 * rates.fma / real_products;
  const bool is_tf32 = problem.a.type == Element::f32;
  const double share = is_tf32 || !all_aligned(problem, 4) ? 0.27 : 0.4;
  return std::min(share * std::max(rates.mma, kHopperRates.mma),
                  0.8 * rates.mma / (is_tf32 ? 2 : 1));
}

}  // namespace

bool plainly_suits_cublas(const Problem& problem) {
  return is_small_product({problem.batch, problem.m, problem.n, problem.k},
                          is_complex(problem.a.type)) ||
         (problem.a.type == Element::c32 && problem.math == Math::tf32) ||
         (uses_tensor_cores(problem) && (problem.c.has_pointers || all_aligned(problem, 16)));
}

double cublas_microseconds(const Problem& problem, const GpuProfile& gpu) {
  constexpr double kStartMicroseconds = 10;
  constexpr double kShareOfInputsWaitedFor = 0.7;
  const DeviceInfo& info = gpu.info;
  // Its tiles cover a triangle of C with some to spare, and fill their last wave badly.
  const double spare =
      problem.triangle != Triangle::none ? std::min(0.1, 250 / static_cast<double>(problem.m)) : 0;
  const double share = is_half_a_product(problem) ? 0.5 + spare : 1;
  const auto tiled = [](std::int64_t rows) {
    return rows <= 8 ? rows : round_up(rows, rows <= 96 ? 32 : 64);
  };
  const std::int64_t sides = problem.structure.is_b ? problem.m : problem.n;
  const bool is_long_solve = problem.structure.operation == Operation::solve && sides >= 256;
  // Its solves in double stay well below the speed of its products.
  const double slowness = is_long_solve && is_double(problem) ? 1.15 : 1;
  const double cycles = slowness * elements(problem.batch, tiled(problem.m), tiled(problem.n)) *
                        static_cast<double>(problem.k) * share /
                        (info.multiprocessors * multiply_adds_per_cycle(problem, gpu.rates));
  const double inputs = elements(problem.copies_of(problem.a), problem.m, problem.k) +
                        elements(problem.copies_of(problem.b), problem.n, problem.k);
  // cuBLAS substitutes in small steps, one after the other. With few right-hand sides those are
  // short.
  const double of_complex_row = sides >= 1024 || is_double(problem) ? 1.7 : 1.4;
  const double microseconds_per_row_solved =
      std::min(0.27, 0.2 + 1.5e-5 * static_cast<double>(problem.k)) *
      (is_complex(problem.a.type) ? of_complex_row : 1);
  return kStartMicroseconds +
         (is_long_solve ? microseconds_per_row_solved * static_cast<double>(problem.k) : 0) +
         cycles / (info.clock_ghz * 1e3) +
         microseconds_to_move(kShareOfInputsWaitedFor * inputs * share, problem.a.type, info) +
         microseconds_to_move(elements(problem.batch, problem.m, problem.n) * share, problem.c.type,
                              info);
}

double longest_to_beat_cublas(const Problem& problem, const GpuProfile& gpu) {
  // A program whose GPU is often idle pays for our launches, and gains nothing from short kernels.
  constexpr double kLeastMicrosecondsSaved = 14;
  const double margin = gpu.is_fitted ? 1.1 : 2.5;
  return (cublas_microseconds(problem, gpu) - kLeastMicrosecondsSaved) / margin;
}

double longest_on_hard_data(const Problem& problem, const GpuProfile& gpu) {
  constexpr double kLeastShareOfItsSpeed = 0.9;
  return cublas_microseconds(problem, gpu) / kLeastShareOfItsSpeed;
}

}  // namespace fastgemm
