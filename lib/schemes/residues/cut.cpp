#include "schemes/residues/cut.h"

#include <algorithm>

#include "kernels/residues/passes.h"

namespace fastgemm::schemes::residues {
namespace {

constexpr std::size_t kRegionAlignment = 256;
constexpr std::int64_t kShortestChunk = 512;
// A part is never larger, which keeps every count of squares and of blocks within 31 bits.
constexpr std::size_t kMostBytes = std::size_t{1} << 38;
constexpr std::int64_t kLongestSide = std::int64_t{1} << 22;

// The length of each of `count` even pieces, in whole multiples but no longer than the whole.
std::int64_t piece_of(std::int64_t length, std::int64_t count, int multiple) {
  return std::min(length, round_up(ceil_div(length, count), multiple));
}

// The longest even chunk that is at most `most`.
std::int64_t chunk_within(std::int64_t k, std::int64_t most) {
  const std::int64_t steps = squares_in(k);
  const std::int64_t most_steps = std::min<std::int64_t>(most, kLongestSum) / kSquareSide;
  return ceil_div(steps, ceil_div(steps, most_steps)) * kSquareSide;
}

std::int64_t shortest_chunk(std::int64_t k) { return chunk_within(k, kShortestChunk); }

// One product of the batch in parts of this size, with the longest chunks that fit.
std::optional<Cut> cut_into(const Problem& problem, std::int64_t m, std::int64_t n,
                            bool guards_all_at_once, std::size_t bytes) {
  Cut cut{{1, m, n}, shortest_chunk(problem.k), guards_all_at_once};
  const std::size_t least = workspace_of(problem, cut).value_or(SIZE_MAX);
  if (least > bytes) return std::nullopt;
  const std::int64_t bytes_for_each_k = count_planes(count_parts(problem.a.type)) *
                                        (round_up(m, kRowMultiple) + round_up(n, kRowMultiple));
  cut.chunk = chunk_within(problem.k,
                           cut.chunk + static_cast<std::int64_t>(bytes - least) / bytes_for_each_k);
  return cut;
}

}  // namespace

int sample_stride(std::int64_t k) {
  constexpr std::int64_t kFewestSamples = 256;
  constexpr std::int64_t kUsualStride = 8;
  // A complex product sums both parts of each sample.
  return static_cast<int>(std::max(std::clamp<std::int64_t>(k / kFewestSamples, 1, kUsualStride),
                                   ceil_div(k, kLongestSum / 2)));
}

Layout lay_out(const Problem& problem, const Cut& cut, void* workspace) {
  std::size_t used = 0;
  const auto take = [&](std::int64_t bytes) {
    const std::uintptr_t address = reinterpret_cast<std::uintptr_t>(workspace) + used;
    used += round_up(static_cast<std::size_t>(bytes), kRegionAlignment);
    return reinterpret_cast<std::uint8_t*>(address);
  };
  const auto [batch, m, n] = cut.part;
  const auto of_operand = [&](std::int64_t copies, int count, std::int64_t rows, int width) {
    OperandPlanes planes{nullptr, static_cast<int>(copies), count, squares_of_rows(rows), width};
    planes.data = take(copies * count * planes.plane_bytes());
    return planes;
  };
  const auto of_result = [&](int count, std::int64_t rows, std::int64_t cols) {
    ResultPlanes planes{nullptr, count, squares_of_rows(rows), squares_of_rows(cols)};
    planes.data = take(cut.part.batch * count * planes.height * planes.width * kSquareBytes);
    return planes;
  };
  const Extent guarded = cut.guards_all_at_once ? problem.size() : cut.part;
  const std::int64_t of_a = std::min(batch, problem.copies_of(problem.a));
  const std::int64_t of_b = std::min(batch, problem.copies_of(problem.b));
  const int parts = count_parts(problem.a.type);
  const int samples =
      parts * squares_in(ceil_div(problem.k, kSampleRun * sample_stride(problem.k)) * kSampleRun);
  constexpr std::int64_t kSummaryBytes = sizeof(RowSummary);
  return {.magnitudes_a = of_operand(of_a, parts, guarded.m, samples),
          .magnitudes_b = of_operand(of_b, parts, guarded.n, samples),
          .residues_a = of_operand(of_a, count_planes(parts), m, squares_in(cut.chunk)),
          .residues_b = of_operand(of_b, count_planes(parts), n, squares_in(cut.chunk)),
          .verdicts = of_result(parts, guarded.m, guarded.n),
          .sums = of_result(count_planes(parts), m, n),
          .summaries_a = take(of_a * guarded.m * kSummaryBytes),
          .summaries_b = take(of_b * guarded.n * kSummaryBytes),
          .marks = take(batch * (round_up(guarded.m, kRowMultiple) / kMarkedRows) *
                        squares_of_rows(guarded.n)),
          .marked = take(batch * std::int64_t{sizeof(std::uint32_t)}),
          .bytes = used};
}

std::int64_t longest_chunk(std::int64_t k) { return chunk_within(k, kLongestSum); }

Cut finest_cut(const Problem& problem) {
  const Extent part{1, std::min<std::int64_t>(problem.m, kRowMultiple),
                    std::min<std::int64_t>(problem.n, kRowMultiple)};
  return {part, shortest_chunk(problem.k), false};
}

std::optional<std::size_t> workspace_of(const Problem& problem, const Cut& cut) {
  const Extent guarded = cut.guards_all_at_once ? problem.size() : cut.part;
  const std::int64_t side = std::max({guarded.m, guarded.n, std::int64_t{kLongestSum}});
  // Beyond these, the layout's own sums could overflow.
  if (side > kLongestSide || cut.part.batch > (std::int64_t{1} << 54) / (side * side))
    return std::nullopt;
  const std::size_t bytes = lay_out(problem, cut, nullptr).bytes;
  return bytes <= kMostBytes ? std::optional(bytes) : std::nullopt;
}

std::optional<Cut> cut_to_fit(const Problem& problem, std::size_t bytes) {
  bytes = std::min(bytes, kMostBytes);
  std::optional<Cut> best = cut_into(problem, problem.m, problem.n, true, bytes);
  if (best && best->chunk >= problem.k) {
    const auto at_once = static_cast<std::int64_t>(bytes / lay_out(problem, *best, nullptr).bytes);
    best->part.batch = piece_of(problem.batch, ceil_div(problem.batch, at_once), 1);
    return best;
  }
  constexpr double kTypicalGbPerSecond = 3000;
  const auto time_of = [&](const Cut& cut) {
    return passes_of(problem, cut).microseconds(kTypicalGbPerSecond);
  };
  const bool is_triangle = as_computed(problem).triangle != Triangle::none;
  const auto for_each_side = [](std::int64_t length, auto body) {
    std::int64_t side = length;
    body(side);
    for (std::int64_t count = 2; side > kRowMultiple; count += ceil_div(count, 4))
      body(side = piece_of(length, count, kRowMultiple));
  };
  for_each_side(problem.m, [&](std::int64_t m) {
    for_each_side(problem.n, [&](std::int64_t n) {
      // Only square parts lie on the diagonal, where tiles are skipped evenly and B is not split.
      if (is_triangle && m != n) return;
      for (const bool guards_all_at_once : {true, false}) {
        const std::optional<Cut> cut = cut_into(problem, m, n, guards_all_at_once, bytes);
        if (cut && (!best || time_of(*cut) < time_of(*best))) best = cut;
      }
    });
  });
  return best;
}

double Passes::microseconds(double memory_gb_per_s) const {
  constexpr double kShareOfBandwidth = 0.8;
  constexpr double kMicrosecondsPerLaunch = 6;  // with the idle time at the end of its kernel
  return bytes_moved / (kShareOfBandwidth * memory_gb_per_s * 1e3) +
         launches * kMicrosecondsPerLaunch;
}

Passes passes_of(const Problem& problem, const Cut& cut) {
  const auto count = [](std::int64_t whole, std::int64_t piece) {
    return static_cast<double>(ceil_div(whole, piece));
  };
  const double down = count(problem.m, cut.part.m);
  const double across = count(problem.n, cut.part.n);
  const double chunks = count(problem.k, cut.chunk);
  const double groups = count(problem.batch, cut.part.batch);
  const auto values_of = [&](const Operand& operand, std::int64_t rows) {
    return std::max(groups, static_cast<double>(problem.copies_of(operand))) *
           static_cast<double>(round_up(rows, kRowMultiple)) * static_cast<double>(problem.k);
  };
  const double a = values_of(problem.a, problem.m);
  const double b = values_of(problem.b, problem.n);
  const double c = static_cast<double>(problem.batch) * static_cast<double>(problem.m) *
                   static_cast<double>(problem.n);
  const double value_bytes = size_of(problem.a.type);
  const double planes = count_planes(count_parts(problem.a.type));

  const double guards = cut.guards_all_at_once ? 1 : 2;  // of each element
  const double guarded = cut.guards_all_at_once ? a + b : 2 * (a * across + b * down);
  const double split = a * (chunks > 1 ? across : 1) + b * down;
  const double bytes = guarded * value_bytes * (1 + 1.0 / sample_stride(problem.k)) +
                       split * (value_bytes + planes) +
                       c * (value_bytes + planes * (2 * chunks - 1) + guards * value_bytes);
  const double launches = groups * (down * across * (2 * chunks + 2) +
                                    (cut.guards_all_at_once ? 4 : 8 * down * across));
  return {bytes, launches};
}

}  // namespace fastgemm::schemes::residues
