// Cuts a problem into steps, each one block of C, and finds their matrices a place within a limit
// on the GPU's memory. A pure function, so a call is always cut alike and gives the same bits.
//
// Where a long k would leave room only for tiny blocks, a block takes several steps along k. They
// add to sums on the GPU, and the last one stores those, so C is still rounded once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/problem.h"
#include "plan/planner.h"

namespace fastgemm {

// How many steps can be under way: one arriving, one being multiplied and one returning.
inline constexpr std::int64_t kStepsInFlight = 3;

// Whether each matrix lies in host memory.
struct OnHost {
  bool a;
  bool b;
  bool c;

  bool all() const { return a && b && c; }
  bool any() const { return a || b || c; }
};

// Where a step finds its part of one matrix.
struct Place {
  std::size_t offset = 0;  // in the arena
  bool upload = false;     // false if an earlier step left it there, or it is not read
};

struct Step {
  Extent first;
  std::int64_t first_l = 0;
  bool ends_block = true;  // only then does it touch C
  Place a;
  Place b;
  Place c;
  std::int64_t after = -1;  // it reuses memory of the steps up to this one, never the previous one
};

struct Schedule {
  Extent block;
  std::int64_t depth = 0;  // the most k of a step
  // Of the copies on the GPU, in elements; 0 for a matrix that is used where it lies.
  std::int64_t lda = 0;
  std::int64_t ldb = 0;
  std::int64_t ldc = 0;
  std::int64_t ld_of_sums = 0;  // 0 unless k is cut
  std::size_t sums_offset = 0;
  std::size_t workspace_bytes = 0;  // the arena starts with the workspace
  std::size_t arena_bytes = 0;
  std::vector<Step> steps;
};

// Nothing if not even small blocks fit in `limit` bytes.
std::optional<Schedule> make_schedule(const Problem& problem, OnHost on_host, const GpuProfile& gpu,
                                      const PlanRequest& request, std::size_t limit);

// A step's part of the problem: in the caller's memory, and with its matrices on the GPU.
Problem part_of(const Problem& problem, const Schedule& schedule, const Step& step);
Problem on_gpu(const Problem& problem, const Schedule& schedule, const Step& step,
               const void* arena);

// What the kernel of a step computes. If k is cut, its C is the block's sums.
Problem product_of(const Problem& problem, const Schedule& schedule, const Step& step,
                   const void* arena);

}  // namespace fastgemm
