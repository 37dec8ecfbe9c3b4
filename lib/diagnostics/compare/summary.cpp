#include "diagnostics/compare/summary.h"

#include <fmt/core.h>

#include <algorithm>

namespace fastgemm {
namespace {

constexpr std::size_t kRowsInTable = 30;

constexpr const char* kNothingSeen =
    "fastgemm: no call was intercepted. The likely causes:\n"
    "  - the program works in double precision; fastgemm serves only single and half\n"
    "  - its BLAS is linked statically, or it multiplies with code of its own\n"
    "  - it is set-user-ID, or something on the way cleared LD_PRELOAD\n";

std::string spell(const CallShape& shape) {
  return fmt::format("{}{} {}x{}x{}{}", shape.transa, shape.transb, shape.m, shape.n, shape.k,
                     shape.batch == 1 ? "" : fmt::format(" *{}", shape.batch));
}

std::string labels(const char* routine, const std::string& shape = "", const char* kernel = "") {
  return fmt::format("{:<26} {:<24} {:<29}", routine, shape, kernel);
}

std::string figures(const Finding& finding) {
  return fmt::format(
      " {:8} {:12.3f} {:12.3f} {:8.2f}x {:10.2g} {:9.2g}{}\n", finding.calls, finding.seconds * 1e3,
      finding.host_seconds * 1e3, finding.seconds > 0 ? finding.host_seconds / finding.seconds : 1,
      finding.worst, finding.of_gate, finding.within_bounds() ? "" : "  OUT OF BOUNDS");
}

const char* conclusion(const Summary& summary) {
  if (!summary.within_bounds()) {
    return "some results differ by more than the error bound, or than the gate in norm";
  }
  const bool card_ran = std::ranges::any_of(summary.rows, [](const TallyRow& row) {
    return std::string_view(row.key.kernel.data()) != "host";
  });
  if (!card_ran) {
    return "nothing ran on the card, so this checks only the CPU; see `fastgemm info`, or add "
           "--device gpu";
  }
  return "all results agree within the error bound";
}

}  // namespace

Summary::Summary(const Tally& tally) : rows(tally.rows()), unchecked(tally.unchecked()) {
  for (const TallyRow& row : rows) total.add(row.finding);
}

std::string Summary::table() const {
  if (rows.empty() && unchecked == 0) return kNothingSeen;
  std::string text;
  if (!rows.empty()) {
    text = "fastgemm: compared with the host BLAS\n" +
           labels("routine", "shape (m x n x k)", "kernel") +
           "    calls  fastgemm ms      host ms  speed-up diff/bound diff/gate\n";
    Finding others{.calls = 0};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& [key, finding] = rows[i];
      if (key.is_others() || (i >= kRowsInTable && finding.within_bounds())) {
        others.add(finding);
      } else {
        text += labels(key.routine.data(), spell(key.shape), key.kernel.data()) + figures(finding);
      }
    }
    if (others.calls != 0) text += labels("other shapes") + figures(others);
    text += fmt::format("{}{}fastgemm: {}\n", labels("total"), figures(total), conclusion(*this));
  }
  if (unchecked != 0) {
    text += fmt::format(
        "fastgemm: calls not compared, being on device memory or too large to copy: {}\n",
        unchecked);
  }
  return text;
}

}  // namespace fastgemm
