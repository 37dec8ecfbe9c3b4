// What the Python package calls to switch fastgemm on and off. It holds a lock around each of
// these. Failures are told as for any call: by a status and fastgemm_last_error().
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>

#include "api/entry.h"
#include "core/binding.h"
#include "core/set_up.h"
#include "core/text.h"
#include "diagnostics/compare/summary.h"
#include "diagnostics/usage/call_meter.h"
#include "loader/cublas_entries.h"
#include "python/jump_slots.h"
#include "runtime/floating_point_scope.h"
#include "runtime/runtime.h"

namespace fastgemm::python {
namespace {

struct Session {
  std::mutex mutex;  // for the slots, which any thread's dlsym may add to
  JumpSlots slots;
  bool is_attached = false;
  std::string text;  // the latest answer
};

// Attaching looks names up too.
constinit thread_local bool is_attaching = false;
struct Attaching {
  Attaching() { is_attaching = true; }
  Attaching(const Attaching&) = delete;
  Attaching& operator=(const Attaching&) = delete;
  ~Attaching() { is_attaching = false; }
};

Session& session() {
  static constinit Lazy<Session> kept;
  return kept.get(std::make_unique<Session>);
}

// No import hook sees a library that is loaded by ctypes, or by JAX for its GPU. But whoever has
// loaded one looks a name up in it next.
void attach_before_lookup(void* handle) noexcept {
  if (is_attaching) return;
  set_up([&] {
    // This thread may hold the loader's lock, which the owner of the mutex may be waiting for.
    const std::unique_lock lock(session().mutex, std::try_to_lock);
    const std::optional<Image> library = Image::opened_as(handle);
    const Attaching attaching;
    try {
      if (lock && session().is_attached && library) session().slots.attach(*library);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): its calls just stay its own
    }
  });
}

// FASTGEMM_DEVICE_MEMORY is `device_memory`.
std::string keyword_of(const Setting& setting) {
  return normalised(std::string_view(setting.variable).substr(sizeof "FASTGEMM"));
}

void apply(std::string_view keyword, std::string_view value, Settings& settings) {
  std::string known;
  for (const Setting& setting : all_settings()) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", keyword_of(setting));
    if (keyword != keyword_of(setting)) continue;
    if (setting.parse(trimmed(value), settings)) return;
    throw ArgumentError(fmt::format("{} cannot be '{}'; use {}", keyword, value, setting.choices));
  }
  throw Error(FASTGEMM_NOT_SUPPORTED, fmt::format("'{}' is none of {}", keyword, known));
}

template <class Text>
fastgemm_status answer(const char* routine, const char** text, const Text& make) {
  return record_step(routine, [&] { *text = (session().text = make()).c_str(); }).status;
}

}  // namespace

extern "C" {

// `words` holds keywords and values in turn, and then null. They override the environment.
FASTGEMM_API fastgemm_status fastgemm_private_enable(const char* const* words) {
  return record_step("enable",
                     [&] {
                       std::unique_ptr<Settings> settings = settings_from_environment();
                       for (const char* const* word = words; *word != nullptr; word += 2)
                         apply(word[0], word[1], *settings);
                       settings->counts_calls = true;
                       const bool warm = settings->warm;
                       runtime().replace_settings(std::move(settings));
                       if (warm) runtime().supervisor().warm_up();
                     })
      .status;
}

// Lists the libraries that are attached, a line each.
FASTGEMM_API fastgemm_status fastgemm_private_attach(const char** text) {
  return answer("enable", text, [&] {
    const SetupScope scope;
    const std::scoped_lock lock(session().mutex);
    const Attaching attaching;
    session().is_attached = true;
    watch_lookups(attach_before_lookup);
    session().slots.attach(runtime().settings().prints_summary ? Counted::all : Counted::on_gpu);
    std::string lines;
    for (const std::string& path : session().slots.libraries())
      lines += (path.empty() ? "the program" : path) + "\n";
    return lines;
  });
}

// With `keeps_preload`, it returns to how the process began.
FASTGEMM_API fastgemm_status fastgemm_private_disable(bool keeps_preload) {
  return record_step("disable",
                     [&] {
                       const SetupScope scope;
                       const std::scoped_lock lock(session().mutex);
                       session().is_attached = false;
                       watch_lookups(nullptr);
                       session().slots.detach();
                       // Calls may still come: under a preload, or through an address that was
                       // copied meanwhile.
                       std::unique_ptr<Settings> settings = settings_from_environment();
                       if (!keeps_preload || global_scope() != RTLD_NEXT)
                         settings->routines.reset();
                       runtime().replace_settings(std::move(settings));
                     })
      .status;
}

FASTGEMM_API fastgemm_status fastgemm_private_summary(const char** text) {
  return answer("summary", text, [] {
    const FloatingPointScope floating_point;
    collect_gpu_times();
    const Tally* const tally = runtime().tally();
    return (tally != nullptr ? Summary(*tally) : Summary()).table();
  });
}

}  // extern "C"

}  // namespace fastgemm::python
