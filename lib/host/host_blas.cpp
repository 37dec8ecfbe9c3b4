#include "host/host_blas.h"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <vector>

#include "core/error.h"

namespace fastgemm {
namespace {

static_assert(std::endian::native == std::endian::little);

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* data) {
        try {
          if (library->dlpi_name[0] != '\0') {
            static_cast<std::vector<std::string>*>(data)->emplace_back(library->dlpi_name);
          }
          return 0;
        } catch (const std::bad_alloc&) {  // must not unwind through the loader's lock
          return 1;
        }
      },
      &paths);
  return paths;
}

// True for this library, and for any other copy of it.
bool is_fastgemm(const Dl_info& owner) {
  void* const library = dlopen(owner.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  Dl_info marker{};
  const bool marked = dladdr(dlsym(library, "fastgemm_version"), &marker) != 0 &&
                      marker.dli_fbase == owner.dli_fbase;
  dlclose(library);
  return marked;
}

// Sums in double precision, which makes it accurate at any k.
void plain_sgemm(const Problem& problem) {
  const auto* const a = static_cast<const float*>(problem.a.data);
  const auto* const b = static_cast<const float*>(problem.b.data);
  for (std::int64_t i = 0; i < problem.m; ++i) {
    for (std::int64_t j = 0; j < problem.n; ++j) {
      double sum = 0;
      for (std::int64_t l = 0; l < problem.k; ++l) {
        sum += double{a[problem.a.offset(0, i, l)]} * b[problem.b.offset(0, j, l)];
      }
      float& c = static_cast<float*>(problem.c.data)[problem.c.offset(0, i, j)];
      c = static_cast<float>(problem.alpha * sum +
                             (problem.beta == 0 ? 0 : double{problem.beta} * c));
    }
  }
}

thread_local bool inside_host_blas = false;

}  // namespace

HostBlas::HostBlas(const std::string& requested) {
  if (!requested.empty()) {
    const std::string refusal = adopt(requested.c_str(), 0);
    if (refusal.empty()) return;
    print_message("ignoring FASTGEMM_HOST_BLAS=" + requested + ": " + refusal);
  }
  for (const std::string& path : loaded_libraries()) {
    if (adopt(path.c_str(), RTLD_NOLOAD).empty()) return;
  }
  for (const char* soname : {"libopenblas.so.0", "libblas.so.3"}) {
    if (adopt(soname, 0).empty()) return;
  }
  print_message(
      "found no BLAS for the CPU, and will use a slow loop; install OpenBLAS, or name a library "
      "in FASTGEMM_HOST_BLAS");
}

std::string HostBlas::adopt(const char* library, int open_flags) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_LOCAL | open_flags);
  if (handle == nullptr) {
    const char* const reason = dlerror();  // NOLINT(concurrency-mt-unsafe): per thread in glibc
    return reason != nullptr ? reason : "it is not loaded";
  }
  // Only the Fortran symbol is safe: a library's cblas_sgemm may call sgemm_, which is ours.
  void* const symbol = dlsym(handle, "sgemm_");
  Dl_info owner{};
  const bool found = symbol != nullptr && dladdr(symbol, &owner) != 0;
  if (!found || is_fastgemm(owner)) {
    dlclose(handle);
    return found ? "its sgemm_ is fastgemm's own" : "it has no sgemm_";
  }
  sgemm_ = reinterpret_cast<Sgemm*>(symbol);
  description_ = owner.dli_fname;
  return "";
}

void HostBlas::sgemm(const Problem& problem) const {
  if (sgemm_ == nullptr) return plain_sgemm(problem);
  if (inside_host_blas) {
    static std::atomic_flag told;
    if (!told.test_and_set()) {
      print_message(description_ +
                    " calls back into fastgemm, so a slow loop serves it; name another library in "
                    "FASTGEMM_HOST_BLAS");
    }
    return plain_sgemm(problem);
  }
  // Fortran is column-major, so it computes the transpose: B comes first.
  inside_host_blas = true;
  sgemm_(problem.b.major == Major::k ? "T" : "N", problem.a.major == Major::k ? "N" : "T",
         &problem.n, &problem.m, &problem.k, &problem.alpha,
         static_cast<const float*>(problem.b.data), &problem.b.ld,
         static_cast<const float*>(problem.a.data), &problem.a.ld, &problem.beta,
         static_cast<float*>(problem.c.data), &problem.c.ld, 1, 1);
  inside_host_blas = false;
}

}  // namespace fastgemm
