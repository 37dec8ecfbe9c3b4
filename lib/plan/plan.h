// How one problem will run on one GPU: all that the planner decides, and run_plan carries out.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "core/problem.h"
#include "kernels/catalog.h"
#include "kernels/launch_choices.h"
#include "plan/kernel_filter.h"

namespace fastgemm {

class Scheme;
struct GpuProfile;

struct SchemeChoice {
  const Scheme* scheme = nullptr;
  int variant = 0;  // which only that scheme reads
};

// For a scheme that plans each of its steps as it comes to it.
struct StepPlanning {
  const GpuProfile* gpu = nullptr;
  KernelFilter filter{};
  std::size_t workspace_limit = 0;
  const char* main_kernel = nullptr;  // that of the longest step
};

// Slices of k are summed apart, and then added in a fixed order: by the cluster whose blocks took
// them, or else by a second kernel.
struct Slices {
  std::int64_t count = 1;
  std::int64_t k_each = 0;
  bool in_cluster = false;

  bool operator==(const Slices&) const = default;

  // Those that have their own partial sums, summaries and repairs, and their length.
  std::int64_t in_memory() const { return in_cluster ? 1 : count; }
  std::int64_t k_in_memory() const { return in_cluster ? count * k_each : k_each; }
};

struct Plan {
  // These decide the bits of the result.

  // The first computes the problem. It may turn it into another product, which the second computes.
  std::array<SchemeChoice, 3> schemes{};
  // For the last of those products. A scheme with kernels of its own has no row of the catalog.
  const KernelSpec* kernel = nullptr;
  bool swapped = false;  // the kernel takes B for its A, and so computes the transpose of C
  Prepass prepass_a = Prepass::none;
  Prepass prepass_b = Prepass::none;
  Slices slices{};
  std::int64_t whole_tiles = 0;  // of 128 x 128 elements, in that product before any cut
  StepPlanning steps{};
  double microseconds = 0;  // as modelled, with all the workspace that the request allows
  double handicap = 1;      // how much longer real data takes than the model's normal numbers

  // These decide only its speed, and may follow the memory that is free.

  Extent part_size{};  // C is computed in parts this large, one after the other
  bool has_square_parts = false;
  Tuning tuning{};
  std::size_t workspace_bytes = 0;

  const Scheme& scheme() const { return *schemes[0].scheme; }
  int variant() const { return schemes[0].variant; }

  // Makes this the plan of a problem that `outer` turns into the one that it was made for.
  void wrap(SchemeChoice outer) {
    std::shift_right(schemes.begin(), schemes.end(), 1);
    schemes.front() = outer;
  }

  // The reverse.
  Plan inner() const {
    Plan plan = *this;
    *std::shift_left(plan.schemes.begin(), plan.schemes.end(), 1) = {};
    return plan;
  }
};

// Calls `body(corner, part)` with each part of the problem, in turn. A triangle's parts are
// squares, and those on the diagonal keep its mask.
template <class Body>
void for_each_corner(const Problem& problem, const Plan& plan, Body&& body) {
  const Extent& size = plan.part_size;
  for (std::int64_t batch = 0; batch < problem.batch; batch += size.batch) {
    for (std::int64_t row = 0; row < problem.m; row += size.m) {
      for (std::int64_t col = 0; col < problem.n; col += size.n) {
        Problem part = problem.part({batch, row, col}, size);
        if (row == col) part.triangle = problem.triangle;
        if (is_inside(problem.triangle, row, col)) body(Extent{batch, row, col}, part);
      }
    }
  }
}

template <class Body>
void for_each_part(const Problem& problem, const Plan& plan, Body&& body) {
  for_each_corner(problem, plan,
                  [&](const Extent& /*corner*/, const Problem& part) { body(part); });
}

// No other part is larger, or needs more workspace.
inline Problem first_part(const Problem& problem, const Plan& plan) {
  Problem part = problem.part({}, plan.part_size);
  part.triangle = problem.triangle;
  return part;
}

double count_parts(const Problem& problem, const Plan& plan);

}  // namespace fastgemm
