#include "diagnostics/compare/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "diagnostics/usage/report.h"

namespace fastgemm {
namespace {

constexpr std::size_t kRowsInTable = 30;

constexpr const char* kNothingSeen =
    "fastgemm: no call was intercepted. The likely causes:\n"
    "  - it multiplies only inside LAPACK, or only by vectors\n"
    "  - its BLAS is linked statically, or it multiplies with code of its own\n"
    "  - it is set-user-ID, or something on the way cleared LD_PRELOAD\n";

std::string spell(const CallShape& shape) {
  return fmt::format("{}{} {}x{}x{}{}", shape.transa, shape.transb, shape.m, shape.n, shape.k,
                     shape.batch == 1 ? "" : fmt::format(" *{}", shape.batch));
}

std::string labels(const char* routine, const std::string& shape = "", const char* kernel = "") {
  return fmt::format("{:<29} {:<24} {:<29}", routine, shape, kernel);
}

std::string figures(const Finding& finding, Peer peer) {
  if (peer == Peer::none) return fmt::format(" {:8}\n", finding.calls);
  return fmt::format(" {:8} {:12.3f} {:12.3f} {:8.2f}x {:10.2g} {:9.2g}{}{}\n", finding.calls,
                     finding.seconds * 1e3, finding.peer_seconds * 1e3,
                     finding.seconds > 0 ? finding.peer_seconds / finding.seconds : 1,
                     finding.worst, finding.of_tolerance,
                     peer == Peer::cublas ? fmt::format(" {:11.2g}", finding.difference) : "",
                     finding.within_bounds() ? "" : "  OUT OF BOUNDS");
}

std::string heading(Peer peer) {
  const std::string first =
      labels("routine", "shape (m x n x k)", peer == Peer::none ? "reason" : "kernel");
  if (peer == Peer::none) return "fastgemm: passed on to cuBLAS\n" + first + "    calls\n";
  const bool is_cublas = peer == Peer::cublas;
  return fmt::format(
      "fastgemm: compared with {}\n{}    calls  fastgemm ms {:>9} ms  speed-up diff/bound "
      "diff/gate{}\n",
      is_cublas ? "cuBLAS" : "the host BLAS", first, is_cublas ? "cuBLAS" : "host",
      is_cublas ? " from cuBLAS" : "");
}

// Empty if no row has this peer.
std::string table_for(Peer peer, const std::vector<TallyRow>& rows) {
  std::string text;
  std::size_t count = 0;
  Finding others{.calls = 0};
  Finding total{.calls = 0};
  for (const auto& [key, finding] : rows) {
    if (key.peer != peer) continue;
    total.add(finding);
    if (key.is_others() || (count++ >= kRowsInTable && finding.within_bounds())) {
      others.add(finding);
    } else {
      text +=
          labels(key.routine.data(), spell(key.shape), key.kernel.data()) + figures(finding, peer);
    }
  }
  if (others.calls != 0) text += labels("other shapes") + figures(others, peer);
  return total.calls == 0 ? "" : heading(peer) + text + labels("total") + figures(total, peer);
}

const char* conclusion(const Summary& summary) {
  if (!summary.within_bounds()) {
    return "some results differ by more than the error bound, or than the tolerance in norm";
  }
  const bool gpu_ran = std::ranges::any_of(summary.rows, [](const TallyRow& row) {
    return std::string_view(row.key.kernel.data()) != "host";
  });
  if (!gpu_ran) {
    return "nothing ran on the GPU, so this checks only the CPU; see `fastgemm info`, or add "
           "--device gpu";
  }
  return "all results agree within the error bound";
}

}  // namespace

Summary::Summary(const Tally& tally) : unchecked(tally.unchecked()) {
  for (const TallyRow& row : tally.rows()) {
    std::vector<TallyRow>& uncompared = row.key.peer == Peer::none ? passed_on : usage;
    (row.key.peer >= Peer::none ? uncompared : rows).push_back(row);
  }
  for (const TallyRow& row : rows) total.add(row.finding);
}

std::string Summary::table() const {
  if (rows.empty() && passed_on.empty() && usage.empty() && unchecked == 0) return kNothingSeen;
  std::string text = usage_report(usage) + table_for(Peer::none, passed_on) +
                     table_for(Peer::host_blas, rows) + table_for(Peer::cublas, rows);
  if (!rows.empty()) text += fmt::format("fastgemm: {}\n", conclusion(*this));
  if (unchecked != 0) {
    text += fmt::format(
        "fastgemm: calls not compared, being native calls on device memory, captured, scaled by a "
        "complex number there, or too large to copy: {}\n",
        unchecked);
  }
  return text;
}

}  // namespace fastgemm
