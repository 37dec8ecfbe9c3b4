#include "cublas/lookup.h"

#include <dlfcn.h>

#include "core/set_up.h"
#include "cublas/library.h"
#include "loader/cublas_entries.h"
#include "loader/entry_points.h"
#include "loader/forwarder.h"

namespace fastgemm::cublas {
namespace {

using Dlsym = void*(void* handle, const char* name);

// A sanitizer or a malloc replacement calls dlsym while it starts, when none of the functions that
// it replaces work yet. So only a lookup of a cuBLAS name may call anything but the loader.
constinit std::atomic<Dlsym*> of_c_library{nullptr};
constinit std::atomic<Dlsym*> of_next_library{nullptr};
constinit std::atomic<LookupWatcher*> lookup_watcher{nullptr};

Dlsym* c_librarys_dlsym() {
#ifdef __x86_64__
  // A stand-in has no version, so this passes over it.
  if (of_c_library == nullptr)
    of_c_library = reinterpret_cast<Dlsym*>(dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.2.5"));
  if (of_c_library == nullptr)
    of_c_library = reinterpret_cast<Dlsym*>(dlvsym(RTLD_DEFAULT, "dlsym", "GLIBC_2.2.5"));
  return of_c_library;
#else
  return dlsym;
#endif
}

Dlsym* next_dlsym() {
  if (of_next_library == nullptr) {
    void* const next = plain_dlsym(RTLD_NEXT, "dlsym");
    of_next_library = next != nullptr ? reinterpret_cast<Dlsym*>(next) : c_librarys_dlsym();
  }
  return of_next_library;
}

struct Entry {
  bool operator==(const Entry&) const = default;

  [[gnu::noinline]] AnyArguments::Word operator()(const AnyArguments& arguments) const {
    Library::choose_for_next_call(route, address);
    return arguments.call(ours);
  }

  void* ours;
  Route route;
  const void* address;
};

void* our_function(const char* name) {
  const std::optional<Image> library = Image::holding(&of_c_library);
  return library ? library->address_of(name) : nullptr;
}

template <Route kRoute>
void* look_up_in_cublas(void* handle, const char* name) {
  void* function = next_dlsym()(handle, name);
  if (function == nullptr) return nullptr;  // and dlerror says why
  set_up([&] {
    // One that dlmopen has put in another namespace is not among our modules.
    const std::optional<Image> library = Image::holding(function);
    if (!library || !is_cublas(*library) || library->address_of(name) != function) return;
    if (void* const entry = fastgemm_private_cublas_entry(name, kRoute, function)) function = entry;
  });
  return function;
}

Dlsym* dlsym_for(const char* name, const void* return_address) {
  constexpr std::string_view kPrefix = "cublas";
  for (std::size_t i = 0; i < kPrefix.size(); ++i) {
    if (name[i] != kPrefix[i]) return next_dlsym();
  }
  const std::optional<Image> caller = Image::holding(return_address);
  if (our_function(name) == nullptr || (caller && (caller->is_fastgemm() || is_cublas(*caller))))
    return next_dlsym();
  return caller && is_xla(*caller) ? look_up_in_cublas<Route::looked_up_by_xla>
                                   : look_up_in_cublas<Route::looked_up>;
}

}  // namespace

void* plain_dlsym(void* handle, const char* name) {
  // Not a tail call, since RTLD_NEXT is to start from this library.
  void* const volatile found = c_librarys_dlsym()(handle, name);
  return found;
}

extern "C" [[gnu::used]] Dlsym* target_of_dlsym(const void* return_address, void* handle,
                                                const char* name) {
  if (handle == RTLD_NEXT || handle == RTLD_DEFAULT) return next_dlsym();
  if (LookupWatcher* const watcher = lookup_watcher) watcher(handle);
  return dlsym_for(name, return_address);
}
FASTGEMM_FORWARDER(dlsym, target_of_dlsym)

}  // namespace fastgemm::cublas

void* fastgemm::fastgemm_private_cublas_entry(const char* name, Route route,
                                              const void* address) noexcept {
  void* const ours = cublas::our_function(name);
  if (ours == nullptr) return nullptr;
  return EntryPoints<cublas::Entry, 1024>::address_for({ours, route, address});
}

void fastgemm::fastgemm_private_watch_lookups(LookupWatcher* watcher) noexcept {
  cublas::lookup_watcher = watcher;
}
