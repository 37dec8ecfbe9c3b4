#include "host/blas_library.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>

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
  char spelled[64];
  static_cast<void>(
      std::snprintf(spelled, sizeof spelled, "%s%s%s", affixes.prefix, name, affixes.*suffix));
  return dlsym(handle, spelled);
}

const void* base_of(const void* symbol) {
  Dl_info owner{};
  return symbol != nullptr && dladdr(symbol, &owner) != 0 ? owner.dli_fbase : nullptr;
}

// Calls `body` with each loaded module until it returns true. It must not call the loader.
template <class Body>
bool find_module(Body body) {
  return dl_iterate_phdr([](dl_phdr_info* module, std::size_t /*size*/,
                            void* data) { return (*static_cast<Body*>(data))(*module) ? 1 : 0; },
                         &body) != 0;
}

}  // namespace

std::optional<BlasLibrary> BlasLibrary::within(void* handle, Spelling spelling) {
  // Go by the Fortran symbol: a library's cblas_sgemm may only call sgemm_, which is ours.
  void* const sgemm = look_up(handle, spelling, "sgemm", &Affixes::fortran_suffix);
  Dl_info owner{};
  if (sgemm == nullptr || dladdr(sgemm, &owner) == 0) return std::nullopt;
  void* const library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return std::nullopt;
  if (base_of(dlsym(library, "fastgemm_version")) == owner.dli_fbase) {  // we, or another copy
    dlclose(library);
    return std::nullopt;
  }
  return BlasLibrary(library, owner.dli_fname, owner.dli_fbase, spelling);
}

std::optional<BlasLibrary> BlasLibrary::open(const char* file, int flags, Spelling spelling) {
  void* const handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL | flags);
  if (handle == nullptr) return std::nullopt;
  const std::optional<BlasLibrary> found = within(handle, spelling);
  dlclose(handle);
  return found;
}

std::optional<BlasLibrary> BlasLibrary::first_loaded(Spelling spelling) {
  for (int index = 0;; ++index) {
    char path[PATH_MAX];
    int to_skip = index;
    const bool exists = find_module([&](const dl_phdr_info& module) {
      return to_skip-- == 0 && std::snprintf(path, sizeof path, "%s", module.dlpi_name) >= 0;
    });
    if (!exists) return std::nullopt;
    if (path[0] == '\0') continue;
    const std::optional<BlasLibrary> found = open(path, RTLD_NOLOAD, spelling);
    if (found && found->fortran_symbol("saxpy") != nullptr) return found;
  }
}

void* BlasLibrary::own(void* symbol) const { return base_of(symbol) == base_ ? symbol : nullptr; }

void* BlasLibrary::fortran_symbol(const char* name) const {
  return own(look_up(handle_, spelling_, name, &Affixes::fortran_suffix));
}

void* BlasLibrary::c_symbol(const char* name) const {
  return own(look_up(handle_, spelling_, name, &Affixes::c_suffix));
}

bool BlasLibrary::is_openblas() const {
  return look_up(handle_, spelling_, "openblas_get_config", &Affixes::c_suffix) != nullptr;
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

Module module_at(const void* code) {
  constexpr std::uintptr_t kPage = 4096;
  const auto address = reinterpret_cast<std::uintptr_t>(code);
  Module result{address / kPage * kPage, address / kPage * kPage + kPage, ""};
  find_module([&](const dl_phdr_info& module) {
    return std::any_of(
        module.dlpi_phdr, module.dlpi_phdr + module.dlpi_phnum, [&](const ElfW(Phdr) & segment) {
          const std::uintptr_t begin = module.dlpi_addr + segment.p_vaddr;
          const bool holds = segment.p_type == PT_LOAD && address - begin < segment.p_memsz;
          if (holds) result = {begin, begin + segment.p_memsz, module.dlpi_name};
          return holds;
        });
  });
  return result;
}

std::optional<BlasLibrary> library_bound_to(const Module& caller, Spelling spelling) {
  // The loader's order: the global scope, then the caller and what it needs. Python's extension
  // modules are found only by the second.
  if (const auto global = BlasLibrary::within(RTLD_NEXT, spelling)) return global;
  if (caller.path[0] == '\0') return std::nullopt;
  return BlasLibrary::open(caller.path, RTLD_NOLOAD, spelling);
}

}  // namespace fastgemm
