// What happens when the program loads libraries, with fastgemm preloaded or linked.
//
// A call comes too late to mend a binding: after a tail call nothing tells whose slot was used, and
// a variable is never called. But the C runtime starts each library by calling __gmon_start__, a
// hook for profilers, if anyone defines it. By then the loader has bound all the libraries of that
// dlopen, and none of their constructors has run. Nor may ours have.
#include <fastgemm/fastgemm.h>

#include "core/binding.h"
#include "core/set_up.h"
#include "diagnostics/process_tally.h"
#include "loader/cublas_entries.h"
#include "loader/other_routines.h"
#include "loader/own_names.h"

namespace fastgemm {
namespace {

constinit std::atomic<std::uint64_t> loads_seen{0};
constinit std::atomic<bool> any_has_own_names{false};

// The latest come last. The count of loads may include some that failed, which does no harm.
template <class Body>
void for_each_of_latest(std::uint64_t count, Body body) {
  std::uint64_t modules = 0;
  find_module([&](const dl_phdr_info& /*module*/) { return ++modules == 0; });
  for (std::uint64_t index = modules - std::min(count, modules); index < modules; ++index) {
    if (const std::optional<Image> module = Image::at(index)) body(*module);
  }
}

bool links_cublas(const Image& module) {
  return module.any_text({DT_NEEDED},
                         [](std::string_view name) { return name.starts_with("libcublas"); });
}

// So that even a tail call goes on to the module's own version of cuBLAS.
void give_entry_points(const Image& module) {
  const OurNames ours;
  module.any_slot([&](const Slot& slot) {
    void* const value = slot.value();
    void* const function = slot.is_for_calls ? ours[slot.name] : nullptr;
    if (function == nullptr || !is_bound_to(module, slot, function)) return false;
    if (void* const entry =
            cublas_entry(slot.name, Route::linked, static_cast<void*>(slot.address)))
      module.replace(slot, value, entry);
    return false;
  });
}

void count_other_routines(const Image& module) {
  const OurNames ours;
  module.any_slot([&](const Slot& slot) {
    void* const value = slot.value();
    void* const counter =
        ours[slot.name] == nullptr ? counter_for(module, slot, Counted::all) : nullptr;
    if (counter != nullptr) module.replace(slot, value, counter);
    return false;
  });
}

void prepare_new_modules() {
  std::uint64_t loads = 0;
  find_module([&](const dl_phdr_info& module) { return (loads = module.dlpi_adds) != 0; });
  const std::uint64_t count = loads - loads_seen.exchange(loads);
  if (count == 0) return;
  for_each_of_latest(count, [](const Image& module) {
    if (!any_has_own_names && has_own_names(module)) any_has_own_names = true;
  });
  const bool has_summary = is_switched_on("FASTGEMM_SUMMARY");
  for_each_of_latest(count, [&](const Image& module) {
    if (any_has_own_names) set_up([&] { give_back_own_names(module); });
    if (links_cublas(module)) set_up([&] { give_entry_points(module); });
    if (has_summary) set_up([&] { count_other_routines(module); });
  });
}

}  // namespace
}  // namespace fastgemm

// NOLINTBEGIN(bugprone-reserved-identifier): the names are not ours to choose
extern "C" {

FASTGEMM_API void __gmon_start__() { fastgemm::prepare_new_modules(); }

// AddressSanitizer refuses to start behind any library, lest that replace malloc. We do not.
FASTGEMM_API const char* __asan_default_options() { return "verify_asan_link_order=0"; }

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier)
