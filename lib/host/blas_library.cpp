#include "host/blas_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>

#include "core/binding.h"
#include "core/fork.h"

namespace fastgemm {
namespace {

struct Affixes {
  const char* prefix;
  const char* fortran_suffix;
  const char* c_suffix;
};
constexpr std::array<Affixes, 4> kAffixes{
    {{"", "_", ""}, {"", "_64_", "64_"}, {"scipy_", "_64_", "64_"}, {"scipy_", "_", ""}}};

std::array<char, 64> spelled(Spelling spelling, const char* name,
                             const char* Affixes::*suffix = &Affixes::fortran_suffix) {
  const Affixes& affixes = kAffixes[static_cast<std::size_t>(spelling)];
  std::array<char, 64> text{};
  fmt::format_to_n(text.data(), text.size() - 1, "{}{}{}", affixes.prefix, name, affixes.*suffix);
  return text;
}

// The loader's own copy, so it stands for the library. Null if there is none.
const char* path_of(const void* symbol) {
  const std::optional<Image> owner = Image::holding(symbol);
  return owner ? owner->path() : nullptr;
}

}  // namespace

// It goes by the Fortran symbol: a library's cblas_sgemm may only call sgemm_, which is ours.
std::optional<BlasLibrary> BlasLibrary::holding(const void* sgemm, Spelling spelling) {
  const std::optional<Image> library = Image::holding(sgemm);
  // The program's own would have displaced ours, unless fastgemm is linked into it.
  const bool is_other = library && !library->is_fastgemm() && !library->is_named("");
  void* const handle = is_other ? keep_loaded(sgemm) : nullptr;
  if (handle == nullptr) return std::nullopt;
  return BlasLibrary(handle, library->path(), spelling);
}

std::optional<BlasLibrary> BlasLibrary::of(const Image& caller, Spelling spelling) {
  return holding(bound_address(caller, spelled(spelling, "sgemm").data()), spelling);
}

std::optional<BlasLibrary> BlasLibrary::within(void* handle, Spelling spelling) {
  return holding(dlsym(handle, spelled(spelling, "sgemm").data()), spelling);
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
    // A copy, since another thread may unload the library.
    char path[PATH_MAX];
    int to_skip = index;
    const bool exists = find_module([&](const dl_phdr_info& module) {
      if (to_skip-- != 0) return false;
      path[std::string_view(module.dlpi_name).copy(path, sizeof path - 1)] = '\0';
      return true;
    });
    if (!exists) return std::nullopt;
    // Opening would keep it loaded, so only a whole BLAS is opened.
    const bool is_whole = Image::first([&](const Image& each) {
                            return each.is_named(path) &&
                                   each.definition(spelled(spelling, "saxpy").data()) != nullptr;
                          }).has_value();
    if (path[0] == '\0' || !is_whole) continue;
    const std::optional<BlasLibrary> found = open(path, RTLD_NOLOAD, spelling);
    if (found && is_usable(*found)) return found;
  }
}

void* BlasLibrary::own(void* symbol) const { return path_of(symbol) == path_ ? symbol : nullptr; }

void* BlasLibrary::fortran_symbol(const char* name) const {
  return own(dlsym(handle_, spelled(spelling_, name).data()));
}

void* BlasLibrary::c_symbol(const char* name) const {
  return own(dlsym(handle_, spelled(spelling_, name, &Affixes::c_suffix).data()));
}

bool BlasLibrary::is_onemkl() const {
  return dlsym(handle_, "MKL_Get_Max_Threads") != nullptr ||
         dlsym(handle_, "mkl_serv_get_max_threads") != nullptr;
}

bool BlasLibrary::is_ilp64() const {
  using Isamax = int(const std::int64_t* n, const float* x, const std::int64_t* step);
  auto* const isamax = reinterpret_cast<Isamax*>(dlsym(handle_, "isamax_"));
  // A 32-bit library reads this length as 3 and finds element 2; to a 64-bit one it is negative.
  const auto length = static_cast<std::int64_t>(0xffffffff00000003);
  const std::int64_t step = 1;
  const float values[] = {1, 2, 1};
  return isamax != nullptr && isamax(&length, values, &step) == 0;
}

void BlasLibrary::stop_threads_at_forks() const {
  if (void* const of_openblas = dlsym(handle_, "blas_thread_shutdown_"))
    fastgemm::stop_threads_at_forks(reinterpret_cast<int (*)()>(of_openblas));
}

bool in_same_library(const void* first, const void* second) {
  return first != nullptr && path_of(first) == path_of(second);
}

bool is_a_blas(const Image& library) {
  return std::ranges::any_of(
      std::array{"saxpy_", "saxpy_64_", "scipy_saxpy_", "scipy_saxpy_64_", "cblas_saxpy"},
      [&](const char* name) { return library.definition(name) != nullptr; });
}

}  // namespace fastgemm
