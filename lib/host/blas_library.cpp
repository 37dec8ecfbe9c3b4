#include "host/blas_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <array>
#include <climits>
#include <string_view>

#include "core/loader.h"

namespace fastgemm {
namespace {

struct Affixes {
  const char* prefix;
  const char* fortran_suffix;
  const char* c_suffix;
};
constexpr std::array<Affixes, 4> kAffixes{
    {{"", "_", ""}, {"", "_64_", "64_"}, {"scipy_", "_64_", "64_"}, {"scipy_", "_", ""}}};

void* look_up(void* handle, Spelling spelling, const char* name, const char* Affixes::*suffix) {
  const Affixes& affixes = kAffixes[static_cast<std::size_t>(spelling)];
  char spelled[64] = {};
  fmt::format_to_n(spelled, sizeof spelled - 1, "{}{}{}", affixes.prefix, name, affixes.*suffix);
  return dlsym(handle, spelled);
}

const void* base_of(const void* symbol) {
  Dl_info owner{};
  return symbol != nullptr && dladdr(symbol, &owner) != 0 ? owner.dli_fbase : nullptr;
}

// A handle that keeps the symbol's library loaded. Null if that is fastgemm, or another copy of it.
void* hold_library_of(const void* symbol, Dl_info& owner) {
  if (symbol == nullptr || dladdr(symbol, &owner) == 0) return nullptr;
  void* const library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr || base_of(dlsym(library, "fastgemm_version")) != owner.dli_fbase)
    return library;
  dlclose(library);
  return nullptr;
}

}  // namespace

std::optional<BlasLibrary> BlasLibrary::within(void* handle, Spelling spelling) {
  // Go by the Fortran symbol: a library's cblas_sgemm may only call sgemm_, which is ours.
  void* const sgemm = look_up(handle, spelling, "sgemm", &Affixes::fortran_suffix);
  Dl_info owner{};
  void* const library = hold_library_of(sgemm, owner);
  if (library == nullptr) return std::nullopt;
  return BlasLibrary(library, owner.dli_fname, owner.dli_fbase, spelling);
}

std::optional<BlasLibrary> BlasLibrary::open(const char* file, int flags, Spelling spelling) {
  void* const handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL | flags);
  if (handle == nullptr) return std::nullopt;
  const std::optional<BlasLibrary> found = within(handle, spelling);
  dlclose(handle);
  return found;
}

std::optional<BlasLibrary> BlasLibrary::first_loaded(Spelling spelling,
                                                     bool (*is_usable)(const BlasLibrary&)) {
  for (int index = 0;; ++index) {
    char path[PATH_MAX];
    int to_skip = index;
    const bool exists = find_module([&](const dl_phdr_info& module) {
      if (to_skip-- != 0) return false;
      path[std::string_view(module.dlpi_name).copy(path, sizeof path - 1)] = '\0';
      return true;
    });
    if (!exists) return std::nullopt;
    if (path[0] == '\0') continue;
    const std::optional<BlasLibrary> found = open(path, RTLD_NOLOAD, spelling);
    if (found && found->fortran_symbol("saxpy") != nullptr && is_usable(*found)) return found;
  }
}

void* BlasLibrary::own(void* symbol) const { return base_of(symbol) == base_ ? symbol : nullptr; }

void* BlasLibrary::fortran_symbol(const char* name) const {
  return own(look_up(handle_, spelling_, name, &Affixes::fortran_suffix));
}

void* BlasLibrary::c_symbol(const char* name) const {
  return own(look_up(handle_, spelling_, name, &Affixes::c_suffix));
}

bool BlasLibrary::is_onemkl() const {
  return dlsym(handle_, "MKL_Get_Max_Threads") != nullptr ||
         dlsym(handle_, "mkl_serv_get_max_threads") != nullptr;
}

bool BlasLibrary::has_wide_integers() const {
  using Isamax = int(const std::int64_t* n, const float* x, const std::int64_t* step);
  auto* const isamax = reinterpret_cast<Isamax*>(dlsym(handle_, "isamax_"));
  // A 32-bit library reads this length as 3 and finds element 2; to a 64-bit one it is negative.
  const auto length = static_cast<std::int64_t>(0xffffffff00000003);
  const std::int64_t step = 1;
  const float values[] = {1, 2, 1};
  return isamax != nullptr && isamax(&length, values, &step) == 0;
}

void* global_scope() {
  void* const program = dlopen(nullptr, RTLD_LAZY);
  return dlsym(program, "fastgemm_version") != nullptr ? RTLD_NEXT : program;
}

void* symbol_bound_to(const char* caller_path, const char* name) {
  // The loader's order: the global scope, then the caller and what it needs.
  void* symbol = dlsym(global_scope(), name);
  if (symbol == nullptr && caller_path[0] != '\0') {
    if (void* const caller = dlopen(caller_path, RTLD_LAZY | RTLD_NOLOAD)) {
      symbol = dlsym(caller, name);
      dlclose(caller);
    }
  }
  Dl_info owner{};
  return hold_library_of(symbol, owner) != nullptr ? symbol : nullptr;
}

bool in_same_library(const void* first, const void* second) {
  return first != nullptr && base_of(first) == base_of(second);
}

bool is_in_a_blas(const void* function) {
  Dl_info owner{};
  void* const library = hold_library_of(function, owner);
  return library != nullptr && in_same_library(dlsym(library, "sgemm_"), function);
}

}  // namespace fastgemm
