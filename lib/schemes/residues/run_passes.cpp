#include "schemes/residues/run_passes.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/residues/passes.h"

namespace fastgemm::schemes::residues {
namespace {

// By Cauchy and Schwarz, the product of two rows of this norm stays within half the moduli's
// product, even after rounding has moved each of their values by a half.
double norm_limit(int parts, std::int64_t k) {
  return 0.999 * std::sqrt(moduli_for(parts).product / 2) - std::sqrt(static_cast<double>(k));
}

// The bound allows k roundings, but FP64's errors add up to about the square root of k of them. An
// element is held to a few times that. Its lower bound has seen only one value in `stride`.
float most_roundings(std::int64_t k) {
  return 4 * static_cast<float>(sample_stride(k)) * std::sqrt(static_cast<float>(k));
}

// How many of the guard's tiles one product sets.
double count_tiles(const Problem& problem) {
  const std::int64_t across = ceil_div(problem.n, kMarkedCols);
  std::int64_t tiles = 0;
  for (std::int64_t row = 0; row < problem.m; row += kMarkedRows) {
    const std::int64_t on_diagonal = row / kMarkedCols;
    tiles += problem.triangle == Triangle::none
                 ? across
                 : (problem.triangle == Triangle::lower ? on_diagonal + 1 : across - on_diagonal);
  }
  return static_cast<double>(tiles);
}

Destination destination_of(const Problem& problem, Symmetry mirrors) {
  Destination to{problem.c,
                 problem.alpha,
                 problem.beta,
                 problem.fusion,
                 problem.alpha == 1 && problem.beta == 0 && !problem.fusion.any(),
                 mirrors};
  if (to.fusion.addend.data == nullptr) to.fusion.addend = problem.c;
  return to;
}

// Runs as many products of the batch as the cut takes at once.
class GroupRun {
 public:
  GroupRun(const Problem& group, Symmetry mirrors, const Settings& settings, const Cut& cut,
           void* workspace, const Queue& queue)
      : problem_(group),
        to_(destination_of(group, mirrors)),
        settings_(settings),
        cut_(cut),
        most_marked_(static_cast<std::uint32_t>(settings.most_marked * count_tiles(group))),
        workspace_(workspace),
        queue_(queue) {
    cut_.part.batch = group.batch;
  }

  void run() const {
    // Once the first rebuild is queued, C is lost to anyone else.
    Queue loading = queue_;
    loading.only_loads = true;
    launch_fallback(loading, part_at(0, 0, cut_.part), to_);

    // Whether FP64 takes over depends on all parts, so the first has to wait for their verdicts.
    if (cut_.guards_all_at_once) {
      guard(part_at(0, 0, problem_.size()), Count::anew);
    } else {
      Count count = Count::anew;
      for_each_part([&](const Part& part) { guard(part, std::exchange(count, Count::on)); });
    }
    int rows_in_planes = -1;
    for_each_part([&](const Part& part) {
      if (!cut_.guards_all_at_once) guard(part, Count::no_more);
      const bool has_same_rows =
          std::exchange(rows_in_planes, part.a.first_row) == part.a.first_row;
      multiply(part, has_same_rows && cut_.chunk >= problem_.k);
      launch_rebuild(queue_, {part, to_, moduli().weights});
      launch_fallback(queue_, part, to_);
    });
  }

 private:
  enum class Count : std::uint8_t { anew, on, no_more };  // of the marked tiles

  int parts() const { return count_parts(problem_.a.type); }
  const Moduli& moduli() const { return moduli_for(parts()); }

  template <class Body>
  void for_each_part(Body body) const {
    for (std::int64_t row = 0; row < problem_.m; row += cut_.part.m) {
      for (std::int64_t col = 0; col < problem_.n; col += cut_.part.n) {
        const Part part = part_at(row, col, cut_.part);
        if (part.sets_any(0, 0, part.a.rows, part.b.rows)) body(part);
      }
    }
  }

  Part part_at(std::int64_t row, std::int64_t col, const Extent& size) const {
    const Layout layout = lay_out(problem_, cut_, workspace_);
    const auto side = [&](const Operand& operand, std::int64_t first, std::int64_t most,
                          std::int64_t all, std::uint8_t* summaries, OperandPlanes magnitudes,
                          OperandPlanes residues) {
      const std::int64_t rows = std::min(most, all - first);
      magnitudes.height = residues.height = squares_of_rows(rows);
      // A part of several products has all their rows.
      return Side{operand,
                  static_cast<int>(first),
                  static_cast<int>(rows),
                  reinterpret_cast<RowSummary*>(summaries) + (cut_.guards_all_at_once ? first : 0),
                  residues.copies == 1 ? 0 : all,
                  magnitudes,
                  residues};
    };
    Part part{.a = side(problem_.a, row, size.m, problem_.m, layout.summaries_a,
                        layout.magnitudes_a, layout.residues_a),
              .b = side(problem_.b, col, size.n, problem_.n, layout.summaries_b,
                        layout.magnitudes_b, layout.residues_b),
              .k = static_cast<int>(problem_.k),
              .batch = static_cast<int>(problem_.batch),
              .triangle = problem_.triangle,
              .verdicts = layout.verdicts,
              .sums = layout.sums,
              .marks = layout.marks,
              .marked = reinterpret_cast<std::uint32_t*>(layout.marked),
              .most_marked = most_marked_};
    if (cut_.guards_all_at_once) {
      part.marks = &part.mark_at(0, part.a.first_row, part.b.first_row);
      part.verdicts.data = part.verdicts.row_at(0, part.a.first_row, part.b.first_row);
    }
    return part;
  }

  void guard(const Part& part, Count count) const {
    launch_summarize(queue_, {part, norm_limit(parts(), problem_.k), count == Count::anew});
    launch_sample(queue_, {part, sample_stride(problem_.k)});
    launch_products(
        {part, part.a.magnitudes, part.b.magnitudes, part.verdicts, Result::bounds, {}});
    launch_guard(queue_,
                 {part, settings_.margin, most_roundings(problem_.k), count != Count::no_more});
  }

  void multiply(Part part, bool keeps_a) const {
    const bool b_is_a = has_one_operand(problem_) && part.is_on_diagonal();
    const bool conjugates = b_is_a && parts() == 2 && problem_.a.conjugate != problem_.b.conjugate;
    for (std::int64_t first = 0; first < problem_.k; first += cut_.chunk) {
      part.a.residues.width = part.b.residues.width =
          squares_in(std::min(cut_.chunk, problem_.k - first));
      launch_split(queue_, {part, static_cast<int>(first), keeps_a, b_is_a, moduli().each});
      launch_products({part, part.a.residues, (b_is_a ? part.a : part.b).residues, part.sums,
                       first == 0 ? Result::residues : Result::more_residues, moduli().each,
                       conjugates});
    }
  }

  void launch_products(const ProductArgs& args) const {
    (settings_.uses_wgmma ? launch_wgmma_products : launch_mma_products)(queue_, args);
  }

  const Problem& problem_;
  Destination to_;
  const Settings& settings_;
  Cut cut_;
  std::uint32_t most_marked_;
  void* workspace_;
  const Queue& queue_;
};

}  // namespace

void run_passes(const Problem& problem, const Settings& settings, const Cut& cut, void* workspace,
                const Queue& queue) {
  for (std::int64_t first = 0; first < problem.batch; first += cut.part.batch) {
    Problem group = problem.part({first, 0, 0}, {cut.part.batch, problem.m, problem.n});
    group.triangle = as_computed(problem).triangle;
    GroupRun(group, symmetry_of(problem), settings, cut, workspace, queue).run();
  }
}

}  // namespace fastgemm::schemes::residues
