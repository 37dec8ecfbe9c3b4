#include "staging/schedule.h"

#include <algorithm>
#include <utility>

#include "core/integer.h"
#include "core/symmetry.h"
#include "routines/lowering.h"

namespace fastgemm {
namespace {

constexpr std::int64_t kSmallestSide = 16;
constexpr std::int64_t kMostSteps = 1 << 20;
constexpr std::int64_t kMostResidentPanels = 256;
constexpr std::size_t kSlotAlignment = 256;

double volume(std::int64_t x, std::int64_t y, std::int64_t z) {
  return static_cast<double>(x) * static_cast<double>(y) * static_cast<double>(z);
}

Extent count_blocks(const Problem& problem, const Extent& block) {
  return {ceil_div(problem.batch, block.batch), ceil_div(problem.m, block.m),
          ceil_div(problem.n, block.n)};
}

double count_steps(const Problem& problem, const Extent& block) {
  const Extent count = count_blocks(problem, block);
  return volume(count.batch, count.m, count.n);
}

// Such a product has square blocks, and A's panels on the GPU also serve as B's.
bool b_is_a(const Problem& problem) {
  return has_one_operand(problem) && problem.a.major == problem.b.major &&
         (problem.triangle != Triangle::none || symmetry_of(problem) != Symmetry::none);
}

// More steps overlap more, but each has to fill the GPU and repeats the kernels' pre-passes. A
// triangle also gains from small blocks by wasting less of those on its diagonal.
bool suits_overlap(const Problem& problem, const Extent& block) {
  // Only within one block is a result the exact image of another.
  if (symmetry_of(problem) != Symmetry::none && block.m < problem.m) return false;
  const double steps = count_steps(problem, block);
  const double results = volume(block.batch, block.m, block.n);
  const bool may_be_small = steps <= 4 || problem.triangle != Triangle::none;
  return steps <= 16 && results >= (may_be_small ? 2048 * 2048 : 4096 * 4096);
}

// Returns false if the block is as small as it gets.
bool halve(Extent& block, const Problem& problem) {
  if (block.batch > 1) {
    block.batch = ceil_div(block.batch, 2);
    return true;
  }
  // A block of a routine needs all of its square operand, or for syr2k both panels of each.
  const Structure& structure = problem.structure;
  std::int64_t& side =
      (structure.has_square() ? structure.is_b : block.m >= block.n) ? block.m : block.n;
  if (side <= kSmallestSide || structure.operation == Operation::rank_2k) return false;
  constexpr std::int64_t kTileSide = 128;
  side = round_up(ceil_div(side, 2), side > 4 * kTileSide ? kTileSide : kSmallestSide);
  if (b_is_a(problem) || problem.triangle != Triangle::none) block.m = block.n = side;
  return true;
}

// Pads lines to the alignment that the fastest kernels need, unless that is much of a line.
std::int64_t ld_on_gpu(std::int64_t length, Element type) {
  const int multiple = 16 / size_of(type);
  return length >= 16 * std::int64_t{multiple} ? round_up(length, multiple) : length;
}

// Room on the GPU for some panels of one matrix.
class Slots {
 public:
  Slots() = default;
  Slots(std::int64_t count, std::int64_t copies, Footprint footprint, Element type)
      : count_(count),
        ld_(ld_on_gpu(footprint.length, type)),
        slot_bytes_(volume(copies, footprint.lines, ld_) * size_of(type)) {}

  std::int64_t ld() const { return ld_; }
  double most_bytes() const { return static_cast<double>(count_) * (slot_bytes_ + kSlotAlignment); }

  void take_from(std::size_t& arena_bytes) {
    for (std::int64_t i = 0; i < count_; ++i) {
      slots_.push_back({arena_bytes});
      arena_bytes += round_up(static_cast<std::size_t>(slot_bytes_), kSlotAlignment);
    }
  }

  // Finds the panel, or gives it the slot that has been idle longest.
  Place place(std::int64_t panel, std::int64_t step, std::int64_t& after) {
    if (slots_.empty()) return {};
    auto slot = std::ranges::find(slots_, panel, &Slot::panel);
    const bool absent = slot == slots_.end();
    if (absent) {
      slot = std::ranges::min_element(slots_, {}, &Slot::last_step);
      after = std::max(after, slot->last_step);
    }
    slot->panel = panel;
    slot->last_step = step;
    return {slot->offset, absent};
  }

 private:
  struct Slot {
    std::size_t offset;
    std::int64_t panel = -1;
    std::int64_t last_step = -1;
  };

  std::int64_t count_ = 0;
  std::int64_t ld_ = 0;
  double slot_bytes_ = 0;
  std::vector<Slot> slots_;
};

// The steps pass once along C's longer side, and again and again along the shorter one. So if the
// shorter side's operand can stay on the GPU, each input crosses the link once.
class Scheduler {
 public:
  Scheduler(const Problem& problem, OnHost on_host, const Extent& block, std::int64_t depth,
            std::size_t limit)
      : problem_(problem),
        block_(block),
        depth_(depth),
        cuts_(ceil_div(problem.k, depth)),
        count_(count_blocks(problem, block)),
        rows_outside_(problem.m >= problem.n) {
    const std::int64_t inner = rows_outside_ ? count_.n : count_.m;
    const double inner_bytes =
        volume(std::min(problem.m, problem.n), problem.k, size_of(problem.a.type));
    const bool resident = inner_bytes <= static_cast<double>(limit) / 2 &&
                          inner * cuts_ <= kMostResidentPanels &&
                          (rows_outside_ ? count_.m : count_.n) > 1;
    const auto slots_for = [&](const Operand& operand, std::int64_t rows, std::int64_t panels,
                               bool outside) {
      // An outer panel that lasts for several steps needs only its successor beside it.
      std::int64_t wanted = outside && inner > 1 && cuts_ == 1 ? 2 : kStepsInFlight;
      if (b_is_a(problem)) wanted = 2 * kStepsInFlight - 1;
      if (resident && (!outside || b_is_a(problem))) wanted = std::max(wanted, panels);
      const bool shared = operand.batch_stride == 0;
      return Slots(std::min(wanted, panels * (shared ? 1 : count_.batch)), shared ? 1 : block.batch,
                   footprint_of(operand.major, rows, depth), problem.a.type);
    };
    if (on_host.a) a_ = slots_for(problem.a, block.m, count_.m * cuts_, rows_outside_);
    if (on_host.b && !b_is_a(problem))
      b_ = slots_for(problem.b, block.n, count_.n * cuts_, !rows_outside_);
    if (on_host.c) {
      c_ = Slots(std::min(kStepsInFlight, count_.batch * count_.m * count_.n), block.batch,
                 {block.m, block.n}, problem.c.type);
    }
    if (cuts_ > 1)
      sums_ = Slots(1, block.batch, {block.m, round_up(block.n, 4)}, sum_of(problem.c.type));
  }

  double most_bytes() const {
    return a_.most_bytes() + b_.most_bytes() + c_.most_bytes() + sums_.most_bytes();
  }

  Schedule outline() const {
    return {.block = block_,
            .depth = depth_,
            .lda = a_.ld(),
            .ldb = b_is_a(problem_) ? a_.ld() : b_.ld(),
            .ldc = c_.ld(),
            .ld_of_sums = sums_.ld(),
            .steps = {}};
  }

  void add_steps(Schedule& schedule) {
    schedule.arena_bytes = round_up(schedule.workspace_bytes, kSlotAlignment);
    schedule.sums_offset = schedule.arena_bytes;
    for (Slots* slots : {&sums_, &a_, &b_, &c_}) slots->take_from(schedule.arena_bytes);
    const bool swapped = !rows_outside_ || problem_.triangle == Triangle::upper;
    for (std::int64_t batch = 0; batch < count_.batch; ++batch) {
      for (std::int64_t outer = 0; outer < (swapped ? count_.n : count_.m); ++outer) {
        const std::int64_t end = has_triangle() ? outer + 1 : (swapped ? count_.m : count_.n);
        for (std::int64_t inner = 0; inner < end; ++inner) {
          for (std::int64_t cut = 0; cut < cuts_; ++cut)
            add_step(schedule.steps, {batch, swapped ? inner : outer, swapped ? outer : inner},
                     cut);
        }
      }
    }
  }

 private:
  bool has_triangle() const { return problem_.triangle != Triangle::none; }

  void add_step(std::vector<Step>& steps, const Extent& at, std::int64_t cut) {
    const Problem& problem = problem_;
    const auto index = static_cast<std::int64_t>(steps.size());
    const auto copy_of = [&](const Operand& operand) {
      return operand.batch_stride == 0 ? 0 : at.batch;
    };
    Step& step = steps.emplace_back();
    step.first = {at.batch * block_.batch, at.m * block_.m, at.n * block_.n};
    step.after = std::max(step.after, index - kStepsInFlight);
    step.a = a_.place((copy_of(problem.a) * count_.m + at.m) * cuts_ + cut, index, step.after);
    step.b = (b_is_a(problem) ? a_ : b_)
                 .place((copy_of(problem.b) * count_.n + at.n) * cuts_ + cut, index, step.after);
    step.first_l = cut * depth_;
    step.ends_block = cut == cuts_ - 1;
    if (!step.ends_block) return;
    step.c = c_.place(index, index, step.after);
    step.c.upload = step.c.upload && problem.reads_c();
  }

  const Problem& problem_;
  Extent block_;
  std::int64_t depth_;
  std::int64_t cuts_;  // steps for each block
  Extent count_;
  bool rows_outside_;
  Slots a_;
  Slots b_;
  Slots c_;
  Slots sums_;
};

// Where B is A, a block on the diagonal has one operand and may need more than the others.
std::size_t workspace_of_steps(const Problem& problem, const Schedule& schedule,
                               const GpuProfile& gpu, const PlanRequest& request) {
  const auto bytes_in = [&](const void* arena) {
    return require_plan(product_of(problem, schedule, {}, arena), gpu, request).workspace_bytes;
  };
  alignas(256) static constexpr std::byte kAnyAddress{};
  return std::max(bytes_in(nullptr), b_is_a(problem) ? bytes_in(&kAnyAddress) : 0);
}

}  // namespace

std::optional<Schedule> make_schedule(const Problem& problem, OnHost on_host, const GpuProfile& gpu,
                                      const PlanRequest& request, std::size_t limit) {
  // Right-hand sides that are overwritten travel as C.
  if (problem.structure.is_triangular()) (problem.structure.is_b ? on_host.a : on_host.b) = false;
  Extent block = problem.size();
  for (Extent smaller = block; halve(smaller, problem) && suits_overlap(problem, smaller);) {
    block = smaller;
  }
  PlanRequest bounded = request;
  bounded.workspace_limit = std::min(request.workspace_limit_for(problem), limit / 2);
  std::int64_t depth = problem.k;
  // Smaller blocks send the inputs over the link more often, and shorter steps along k do not.
  const auto halve_depth = [&](std::int64_t down_to) {
    constexpr std::int64_t kGrain = 32;
    const bool pays = (on_host.a || on_host.b) && block.batch == 1 && !problem.structure.any() &&
                      depth > std::max(down_to, kGrain);
    if (pays) depth = round_up(ceil_div(depth, 2), kGrain);
    return pays;
  };
  // A complex k counts twice in the real product, and in its workspace.
  const std::int64_t depth_per_side = is_complex(problem.a.type) ? 4 : 8;
  do {
    if (count_steps(problem, block) * static_cast<double>(ceil_div(problem.k, depth)) > kMostSteps)
      break;
    Scheduler scheduler(problem, on_host, block, depth, limit);
    const double room = static_cast<double>(limit) - scheduler.most_bytes();
    if (room < 0) continue;
    Schedule schedule = scheduler.outline();
    schedule.workspace_bytes = workspace_of_steps(problem, schedule, gpu, bounded);
    if (static_cast<double>(schedule.workspace_bytes) > room) continue;
    scheduler.add_steps(schedule);
    return schedule;
  } while (halve_depth(depth_per_side * std::max({block.m, block.n, kSmallestSide})) ||
           halve(block, problem) || halve_depth(0));
  return std::nullopt;
}

Problem part_of(const Problem& problem, const Schedule& schedule, const Step& step) {
  Problem part = problem.part(step.first, schedule.block).chunk(step.first_l, schedule.depth);
  if (step.first.m == step.first.n) {
    part.triangle = problem.triangle;
  } else if (problem.triangle != Triangle::none) {
    part.structure = {};
  }
  return part;
}

Problem on_gpu(const Problem& problem, const Schedule& schedule, const Step& step,
               const void* arena) {
  Problem part = part_of(problem, schedule, step);
  const auto move = [&](auto& matrix, const Place& place, std::int64_t ld, std::int64_t lines) {
    if (ld == 0) return;
    matrix.data = reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(arena) + place.offset);
    matrix.ld = ld;
    matrix.batch_stride = matrix.batch_stride != 0 && part.batch > 1 ? lines * ld : 0;
  };
  move(part.a, step.a, schedule.lda, footprint_of(part.a.major, part.m, part.k).lines);
  move(part.b, step.b, schedule.ldb, footprint_of(part.b.major, part.n, part.k).lines);
  move(part.c, step.c, schedule.ldc, part.m);
  if (part.structure.is_triangular()) part.dense() = right_sides_in_c(part);
  return part;
}

Problem product_of(const Problem& problem, const Schedule& schedule, const Step& step,
                   const void* arena) {
  Problem part = on_gpu(problem, schedule, step, arena);
  if (schedule.ld_of_sums == 0) return part;
  part.alpha = 1;
  part.beta = step.first_l == 0 ? 0 : 1;
  part.c = {reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(arena) + schedule.sums_offset),
            schedule.ld_of_sums, 0, sum_of(part.c.type)};
  return part;
}

}  // namespace fastgemm
