#include "cublas/library.h"

#include <dlfcn.h>

#include <cstring>

#include "core/caller_table.h"

namespace fastgemm::cublas {
namespace {

constinit CallerTable<Library> callers;
constinit const Library unknown_caller;

const void* base_of(const void* address) {
  Dl_info owner{};
  return address != nullptr && dladdr(address, &owner) != 0 ? owner.dli_fbase : nullptr;
}

// In a library that is loaded already, or in those that it needs. Never our own function.
void* symbol_in(const char* path, const char* name) {
  void* const library = path[0] != '\0' ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (library == nullptr) return nullptr;
  void* const symbol = dlsym(library, name);
  dlclose(library);
  return base_of(symbol) == base_of(&callers) ? nullptr : symbol;
}

// As opposed to another library that stands in for some of cuBLAS, such as a tracer.
bool is_in_cublas(const void* function) {
  Dl_info owner{};
  return dladdr(function, &owner) != 0 &&
         (base_of(symbol_in(owner.dli_fname, kGetProperty.name)) == owner.dli_fbase ||
          base_of(symbol_in(owner.dli_fname, kLtGetProperty.name)) == owner.dli_fbase);
}

void* find(const char* caller_path, const char* name) {
  // cuBLAS's symbols have versions, so a caller passes over another version in the global scope.
  void* const global = dlsym(RTLD_NEXT, name);
  void* const linked = symbol_in(caller_path, name);
  if (global != nullptr && (linked == nullptr || !is_in_cublas(global))) return global;
  if (linked != nullptr) return linked;
  // The caller got our address from dlsym, or came by a tail call.
  for (const char* soname :
       {"libcublas.so.13", "libcublas.so.12", "libcublasLt.so.13", "libcublasLt.so.12",
        "libcublas.so.11", "libcublasLt.so.11", "libcublas.so"}) {
    if (void* const symbol = symbol_in(soname, name)) return symbol;
  }
  return nullptr;
}

}  // namespace

Library::Library(const Module& caller)
    : caller_is_cublas_(std::strncmp(basename(caller.path), "libcublas", 9) == 0),
      environment_(read_environment()) {
  if (const char* const copy = strdup(caller.path)) caller_path_ = copy;
}

const Library& Library::of(const void* code) noexcept {
  if (passing_on_ != nullptr) return *passing_on_;
  const Library* const found = callers.find(code);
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
    address = find(caller_path_, name);
    // The address is kept, so its library must stay.
    Dl_info owner{};
    if (address != nullptr && dladdr(address, &owner) != 0)
      dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  });
  slots_[static_cast<std::size_t>(slot)] = address;
  return address;
}

}  // namespace fastgemm::cublas
