// How libfastgemm.so gets addresses from libfastgemm-cublas.so, to which it is not linked. Unlike
// the exported names, these do not go by the return address to tell which cuBLAS is meant.
#pragma once

#include <fastgemm/fastgemm.h>

#include "core/image.h"

namespace fastgemm {

// How a caller came by a function of cuBLAS.
enum class Route : std::uint8_t {
  linked,     // through a slot, whose address tells the caller
  looked_up,  // from dlsym, which gave the function's address
  looked_up_by_xla,
};

inline bool is_xla(const Image& module) { return module.definition("GetPjrtApi") != nullptr; }

// Is told that the program is about to look a name up in a library.
using LookupWatcher = void(void* handle) noexcept;

// What libfastgemm-cublas.so exports for the two functions below.
extern "C" {
FASTGEMM_API void* fastgemm_private_cublas_entry(const char* name, Route route,
                                                 const void* address) noexcept;
FASTGEMM_API void fastgemm_private_watch_lookups(LookupWatcher* watcher) noexcept;
}

template <class Function>
Function* of_cublas_names(const char* name) {
  const std::optional<Image> library = Image::named(kCublasNames);
  return reinterpret_cast<Function*>(library ? library->address_of(name) : nullptr);
}

// Null if fastgemm does not take the name, or has run out of entry points.
inline void* cublas_entry(const char* name, Route route, const void* address) {
  auto* const entry =
      of_cublas_names<decltype(fastgemm_private_cublas_entry)>("fastgemm_private_cublas_entry");
  return entry != nullptr ? entry(name, route, address) : nullptr;
}

inline void watch_lookups(LookupWatcher* watcher) {
  auto* const watch =
      of_cublas_names<decltype(fastgemm_private_watch_lookups)>("fastgemm_private_watch_lookups");
  if (watch != nullptr) watch(watcher);
}

}  // namespace fastgemm
