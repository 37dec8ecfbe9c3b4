#include "cublas/library.h"

#include <dlfcn.h>

#include <cstring>

#include "core/binding.h"
#include "core/caller_table.h"
#include "cublas/lookup.h"

namespace fastgemm::cublas {
namespace {

constinit std::array<CallerTable<Library>, 3> by_route;
constinit const Library unknown_caller;

// In a library that is loaded already, or in those that it needs. Never our own function.
void* symbol_in(const char* path, const char* name) {
  void* const library = path[0] != '\0' ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) return nullptr;
  void* const symbol = plain_dlsym(library, name);
  dlclose(library);
  const std::optional<Image> owner = Image::holding(symbol);
  return owner && !owner->holds(&by_route) ? symbol : nullptr;
}

bool is_in_cublas(const void* function) {
  const std::optional<Image> owner = Image::holding(function);
  return owner && is_cublas(*owner);
}

void* find(const char* caller_path, const char* name) {
  // cuBLAS's symbols have versions, so a caller passes over another version in the global scope.
  void* const global = plain_dlsym(RTLD_NEXT, name);
  void* const linked = symbol_in(caller_path, name);
  if (global != nullptr && (linked == nullptr || !is_in_cublas(global))) return global;
  if (linked != nullptr) return linked;
  // The caller got our address from dlsym with no handle, or from another library.
  const std::optional<Image> first = Image::first(
      [&](const Image& each) { return is_cublas(each) && each.definition(name) != nullptr; });
  return first ? first->address_of(name) : nullptr;
}

}  // namespace

bool is_cublas(const Image& library) {
  return library.definition(kGetProperty.name) != nullptr ||
         library.definition(kLtGetProperty.name) != nullptr;
}

Library::Library(const Module& module, Route route)
    : route_(route),
      caller_is_cublas_(route == Route::linked &&
                        std::strncmp(basename(module.path), "libcublas", 9) == 0),
      environment_(read_environment()) {
  if (const char* const copy = strdup(module.path)) path_ = copy;
}

const Library& Library::of(const void* return_address) noexcept {
  auto [route, address] = std::exchange(chosen_, {});
  // A tracer behind us may have looked cuBLAS up, and must get there.
  if (passing_on_ != nullptr && route == Route::linked) return *passing_on_;
  const Library* const found = by_route[static_cast<std::size_t>(route)].find(
      address != nullptr ? address : return_address, route);
  return found != nullptr ? *found : unknown_caller;
}

bool Library::is_known_version(Function<Status(int, int*)> get_property) const {
  constexpr int kMajorVersion = 0;
  int major = 0;
  return call(get_property, kMajorVersion, &major) == kSuccess && (major == 12 || major == 13);
}

void* Library::bind(const char* name, int slot) const noexcept {
  void* address = nullptr;
  set_up([&] {
    address = route_ == Route::linked ? find(path_, name) : symbol_in(path_, name);
    keep_loaded(address);
  });
  slots_[static_cast<std::size_t>(slot)] = address;
  return address;
}

}  // namespace fastgemm::cublas
