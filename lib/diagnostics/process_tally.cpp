#include "diagnostics/process_tally.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <new>

#include "core/fork.h"
#include "core/text.h"
#include "diagnostics/compare/summary.h"
#include "runtime/floating_point_scope.h"
#include "runtime/runtime.h"

namespace fastgemm {
namespace {

// The command's, if it runs this process.
Tally* map_shared_tally() {
  const char* const path = secure_getenv(kTallyFileVariable);
  const int file = path != nullptr ? open(path, O_RDWR | O_CLOEXEC) : -1;
  if (file == -1) return nullptr;
  Tally* const tally = Tally::map(file);
  close(file);
  return tally;
}

}  // namespace

Tally* the_tally() {
  Tally* kept = runtime().tally();
  if (kept != nullptr) return kept;
  Tally* tally = map_shared_tally();
  if (tally == nullptr) {
    tally = Tally::map(-1);
    if (tally != nullptr) tally->printed_by = getpid();
  }
  return runtime().tally().compare_exchange_strong(kept, tally) ? tally : kept;
}

bool is_switched_on(const char* variable) {
  const char* const value = secure_getenv(variable);
  return value != nullptr && trimmed(value) == "1";
}

namespace {

// Runs after the program's exit handlers, so their calls are counted.
__attribute__((destructor)) void print_own_tally() {
  const Tally* const tally = runtime().tally();
  const bool is_wanted = is_switched_on("FASTGEMM_COMPARE") || is_switched_on("FASTGEMM_SUMMARY");
  const bool none_came = tally == nullptr && fork_depth() == 0 && is_wanted &&
                         secure_getenv(kTallyFileVariable) == nullptr;
  if (!none_came && (tally == nullptr || tally->printed_by != getpid())) return;
  // Python's fastgemm.enable() always counts, but prints only when it is asked.
  if (!is_wanted && !runtime().settings().compare && !runtime().settings().prints_summary) return;
  try {
    const FloatingPointScope floating_point;
    const Summary summary = none_came ? Summary() : Summary(*tally);
    static_cast<void>(std::fputs(summary.table().c_str(), stderr));
  } catch (const std::bad_alloc&) {
    static_cast<void>(std::fputs("fastgemm: no memory to print the comparison\n", stderr));
  }
}

}  // namespace

}  // namespace fastgemm
