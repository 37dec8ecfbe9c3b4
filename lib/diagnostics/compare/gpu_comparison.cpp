#include "diagnostics/compare/gpu_comparison.h"

#include <cmath>
#include <list>
#include <vector>

#include "core/unaligned.h"
#include "diagnostics/compare/reference.h"
#include "routines/lowering.h"
#include "runtime/caller_blas.h"

namespace fastgemm {
namespace {

// Room for a dense copy of C.
class ResultCopy {
 public:
  ResultCopy(const Problem& problem, Device& device, Stream stream)
      : buffer_(device,
                static_cast<std::size_t>(problem.batch * problem.m * problem.n) *
                    static_cast<std::size_t>(size_of(problem.c.type)),
                stream),
        matrix{buffer_.data(), problem.n, problem.m * problem.n, problem.c.type} {}

 private:
  DeviceBuffer buffer_;

 public:
  const Output matrix;
};

void add_verdicts(const std::vector<GpuVerdict>& verdicts, Finding& finding) {
  GpuVerdict all;
  for (const GpuVerdict& each : verdicts) {
    finding.worst = std::max(finding.worst, each.from_fma.worst);
    all.from_fma.in_norm.squares += each.from_fma.in_norm.squares;
    all.from_fma.in_norm.count += each.from_fma.in_norm.count;
    all.squares += each.squares;
    all.squares_apart += each.squares_apart;
  }
  finding.of_tolerance = all.from_fma.in_norm.share();
  finding.difference = all.squares_apart == 0 ? 0 : std::sqrt(all.squares_apart / all.squares);
}

// The GPU's judge knows only plain products, so the other routines are judged by the CPU's BLAS.
void judge_on_host(Problem problem, const Output& old, const Output& theirs, Device& device,
                   Stream stream, Finding& finding) {
  std::list<std::vector<std::byte>> copies;
  const auto fetch = [&](auto matrix, Footprint footprint) {
    const auto bytes = static_cast<std::size_t>(size_of(matrix.type));
    const std::size_t line = static_cast<std::size_t>(footprint.length) * bytes;
    const auto lines = static_cast<std::size_t>(footprint.lines);
    std::byte* const to = copies.emplace_back(lines * line).data();
    device.copy({to, line, matrix.data, static_cast<std::size_t>(matrix.ld) * bytes, line, lines},
                stream);
    device.synchronize(stream);
    matrix.data = to;
    matrix.ld = footprint.length;
    return matrix;
  };
  const Footprint of_c{problem.m, problem.n};
  const bool is_in_place = problem.structure.is_triangular() && problem.reads_c();
  const Output ours = fetch(problem.c, of_c);
  const Output others = fetch(theirs, of_c);
  problem.a = fetch(problem.a, footprint_of(problem.a.major, problem.m, problem.k));
  problem.b = fetch(problem.b, footprint_of(problem.b.major, problem.n, problem.k));
  problem.c = fetch(old, of_c);
  if (is_in_place) problem.dense() = right_sides_in_c(problem);
  Reference reference(problem, native_caller_blas().host_blas());
  reference.compute();
  std::memcpy(problem.c.data, ours.data, copies.front().size());
  const Difference difference = reference.difference();
  finding.worst = difference.worst;
  finding.of_tolerance = difference.of_tolerance;

  double squares = 0;
  double squares_apart = 0;
  const auto bytes = static_cast<std::size_t>(size_of(ours.type));
  for (std::int64_t i = 0; i < problem.m * problem.n; ++i) {
    if (!is_inside(problem.triangle, i / problem.n, i % problem.n)) continue;
    const auto at = [&](const Output& matrix) {
      return load_scalar(static_cast<std::byte*>(matrix.data) + static_cast<std::size_t>(i) * bytes,
                         matrix.type);
    };
    squares += std::pow(at(others).re, 2) + std::pow(at(others).im, 2);
    squares_apart +=
        std::pow(at(ours).re - at(others).re, 2) + std::pow(at(ours).im - at(others).im, 2);
  }
  finding.difference = squares_apart > 0 ? std::sqrt(squares_apart / squares) : 0;
}

}  // namespace

std::optional<Finding> compare_with_cublas(const Problem& problem, OfferedGemm& ours,
                                           FunctionRef<bool> run_cublas, Stream stream) {
  Device& device = ours.device();
  const bool is_routine = problem.structure.any() || problem.triangle != Triangle::none;
  const bool can_be_judged =
      is_routine ? !problem.c.has_pointers : problem.alpha.im == 0 && problem.beta.im == 0;
  if (!can_be_judged || device.scratch_api() == nullptr || device.is_capturing(stream))
    return std::nullopt;
  const bool is_in_place =
      is_routine || (problem.beta != 0 && problem.fusion.addend.data == nullptr);
  const ResultCopy theirs(problem, device, stream);
  const ResultCopy old(is_in_place ? problem : Problem{}, device, stream);
  const DeviceBuffer found(device, kGpuVerdicts * sizeof(GpuVerdict), stream);
  if (theirs.matrix.data == nullptr || found.data() == nullptr ||
      (is_in_place && old.matrix.data == nullptr)) {
    return std::nullopt;
  }
  const auto copy = [&](const Output& to, const Output& from) {
    device.store({.m = problem.m,
                  .n = problem.n,
                  .batch = problem.batch,
                  .beta = 1,
                  .c = to,
                  .fusion = {.addend = from}},
                 {}, stream);
  };
  const auto restore = [&] {
    if (is_in_place) copy(problem.c, old.matrix);
  };
  if (is_in_place) copy(old.matrix, problem.c);

  // The first of two runs loads the kernels, and lets the CPU get ahead of the GPU.
  bool succeeded = true;
  const auto time = [&](const auto& run) {
    const auto once = [&] { succeeded = succeeded && run(); };
    once();
    restore();
    return device.seconds_for(stream, once);
  };
  Finding finding;
  try {
    finding.peer_seconds = time(run_cublas);
    copy(theirs.matrix, problem.c);
    restore();
    finding.seconds = time([&] { return ours.queue() == nullptr; });

    if (is_routine) {
      judge_on_host(problem, old.matrix, theirs.matrix, device, stream, finding);
    } else {
      Problem judged = problem;
      if (is_in_place) judged.fusion.addend = old.matrix;
      std::vector<GpuVerdict> verdicts(static_cast<std::size_t>(
          device.judge(judged, theirs.matrix, static_cast<GpuVerdict*>(found.data()), stream)));
      const std::size_t bytes = verdicts.size() * sizeof(GpuVerdict);
      device.copy({verdicts.data(), bytes, found.data(), bytes, bytes, 1}, stream);
      device.synchronize(stream);
      add_verdicts(verdicts, finding);
    }
  } catch (const std::exception&) {
    succeeded = false;
  }
  restore();
  return succeeded ? std::optional(finding) : std::nullopt;
}

}  // namespace fastgemm
