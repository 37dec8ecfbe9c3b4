#include "diagnostics/compare/card_comparison.h"

#include <cmath>
#include <vector>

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

void add_verdicts(const std::vector<CardVerdict>& verdicts, Finding& finding) {
  CardVerdict all;
  for (const CardVerdict& each : verdicts) {
    finding.worst = std::max(finding.worst, each.from_fma.worst);
    all.from_fma.in_norm.squares += each.from_fma.in_norm.squares;
    all.from_fma.in_norm.count += each.from_fma.in_norm.count;
    all.squares += each.squares;
    all.squares_apart += each.squares_apart;
  }
  finding.of_gate = all.from_fma.in_norm.share();
  finding.difference = all.squares_apart == 0 ? 0 : std::sqrt(all.squares_apart / all.squares);
}

}  // namespace

std::optional<Finding> compare_with_cublas(const Problem& problem, OfferedGemm& ours,
                                           FunctionRef<bool> run_cublas, Stream stream) {
  Device& device = ours.device();
  const bool has_complex_scalars = problem.alpha.im != 0 || problem.beta.im != 0;
  if (has_complex_scalars || device.scratch_api() == nullptr || device.is_capturing(stream))
    return std::nullopt;
  const bool is_in_place = problem.beta != 0 && problem.fusion.addend.data == nullptr;
  const ResultCopy theirs(problem, device, stream);
  const ResultCopy old(is_in_place ? problem : Problem{}, device, stream);
  const DeviceBuffer found(device, kCardVerdicts * sizeof(CardVerdict), stream);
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

  // The first of two runs loads the kernels, and lets the CPU get ahead of the card.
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

    Problem judged = problem;
    if (is_in_place) judged.fusion.addend = old.matrix;
    std::vector<CardVerdict> verdicts(static_cast<std::size_t>(
        device.judge(judged, theirs.matrix, static_cast<CardVerdict*>(found.data()), stream)));
    const std::size_t bytes = verdicts.size() * sizeof(CardVerdict);
    device.copy({verdicts.data(), bytes, found.data(), bytes, bytes, 1}, stream);
    device.synchronize(stream);
    add_verdicts(verdicts, finding);
  } catch (const std::exception&) {
    succeeded = false;
  }
  restore();
  return succeeded ? std::optional(finding) : std::nullopt;
}

}  // namespace fastgemm
