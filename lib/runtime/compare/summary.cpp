#include "runtime/compare/summary.h"

#include <cmath>
#include <iomanip>
#include <locale>
#include <sstream>

namespace fastgemm {
namespace {

constexpr std::size_t kRowsInTable = 30;

constexpr const char* kNothingSeen =
    "fastgemm: no call was intercepted. The likely causes:\n"
    "  - the program works in double precision; fastgemm serves only single and half\n"
    "  - its BLAS is linked statically, or it multiplies with code of its own\n"
    "  - it is set-user-ID, or something on the way cleared LD_PRELOAD\n";

// The program's own locale may write 1,5 for 1.5.
std::ostringstream plain_stream() {
  std::ostringstream out;
  out.imbue(std::locale::classic());
  return out;
}

bool is_others(const TallyKey& key) { return key.routine[0] == '\0'; }

std::string spell(const CallShape& shape) {
  std::string text = std::string{shape.transa, shape.transb, ' '} + std::to_string(shape.m) + "x" +
                     std::to_string(shape.n) + "x" + std::to_string(shape.k);
  return shape.batch == 1 ? text : text + " *" + std::to_string(shape.batch);
}

void write_labels(std::ostream& out, const char* routine, const std::string& shape,
                  const char* kernel) {
  out << std::left << std::setw(26) << routine << " " << std::setw(24) << shape << " "
      << std::setw(29) << kernel << std::right;
}

void write_figures(std::ostream& out, const Finding& finding) {
  out << " " << std::setw(8) << finding.calls << std::fixed << std::setprecision(3) << " "
      << std::setw(12) << finding.seconds * 1e3 << " " << std::setw(12)
      << finding.host_seconds * 1e3 << std::setprecision(2) << " " << std::setw(8)
      << (finding.seconds > 0 ? finding.host_seconds / finding.seconds : 1) << "x "
      << std::defaultfloat << std::setw(10) << finding.worst << " " << std::setw(9)
      << finding.of_gate << (finding.within_bounds() ? "\n" : "  OUT OF BOUNDS\n");
}

void write_json_figures(std::ostream& out, const Finding& finding) {
  out << "\"calls\": " << finding.calls << ", \"seconds\": " << finding.seconds
      << ", \"host_seconds\": " << finding.host_seconds << ", \"worst\": ";
  if (std::isfinite(finding.worst)) {
    out << finding.worst;
  } else {
    out << "null";
  }
  out << ", \"within_bounds\": " << std::boolalpha << finding.within_bounds()
      << ", \"of_gate\": " << finding.of_gate;
}

}  // namespace

Summary::Summary(const Tally& tally) : rows(tally.rows()), unchecked(tally.unchecked()) {
  for (const TallyRow& row : rows) total.add(row.finding);
}

std::string Summary::table() const {
  if (rows.empty() && unchecked == 0) return kNothingSeen;
  std::ostringstream out = plain_stream();
  if (!rows.empty()) {
    out << "fastgemm: compared with the host BLAS\n";
    write_labels(out, "routine", "shape (m x n x k)", "kernel");
    out << "    calls  fastgemm ms      host ms  speed-up diff/bound diff/gate\n";
    Finding others{.calls = 0};
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const auto& [key, finding] = rows[i];
      if (is_others(key) || (i >= kRowsInTable && finding.within_bounds())) {
        others.add(finding);
      } else {
        write_labels(out, key.routine.data(), spell(key.shape), key.kernel.data());
        write_figures(out, finding);
      }
    }
    if (others.calls != 0) {
      write_labels(out, "other shapes", "", "");
      write_figures(out, others);
    }
    write_labels(out, "total", "", "");
    write_figures(out, total);
    out << (within_bounds() ? "fastgemm: all results agree within the error bound\n"
                            : "fastgemm: some results differ by more than the error bound, or than "
                              "the gate in norm\n");
  }
  if (unchecked != 0) {
    out << "fastgemm: calls not compared, being on device memory or too large to copy: "
        << unchecked << "\n";
  }
  return out.str();
}

std::string Summary::json() const {
  std::ostringstream out = plain_stream();
  out << "{";
  write_json_figures(out, total);
  out << ", \"unchecked_calls\": " << unchecked << ", \"rows\": [";
  const char* separator = "\n";
  for (const auto& [key, finding] : rows) {
    out << separator << "  {\"routine\": \"" << (is_others(key) ? "other" : key.routine.data())
        << "\", ";
    if (!is_others(key)) {
      const CallShape& shape = key.shape;
      out << "\"transposes\": \"" << shape.transa << shape.transb << "\", \"m\": " << shape.m
          << ", \"n\": " << shape.n << ", \"k\": " << shape.k << ", \"batch\": " << shape.batch
          << ", \"kernel\": \"" << key.kernel.data() << "\", ";
    }
    write_json_figures(out, finding);
    out << "}";
    separator = ",\n";
  }
  out << "\n]}\n";
  return out.str();
}

}  // namespace fastgemm
