// Finds the program's BLAS among the loaded libraries. Nothing here allocates or throws.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>

namespace fastgemm {

class Image;

// The families of names under which libraries export the same routines.
enum class Spelling : std::uint8_t {
  plain,     // sgemm_, with 32-bit integers in most libraries and 64-bit ones in some
  suffixed,  // sgemm_64_
  numpy,     // scipy_sgemm_64_
  scipy,     // scipy_sgemm_
};

// A library, other than fastgemm, that has sgemm in one spelling. It stays loaded.
class BlasLibrary {
 public:
  // The one that the loader would have bound `caller` to.
  static std::optional<BlasLibrary> of(const Image& caller, Spelling spelling);
  // `handle` is as for dlsym.
  static std::optional<BlasLibrary> within(void* handle, Spelling spelling);
  // As above, but `file` and `flags` are as for dlopen.
  static std::optional<BlasLibrary> open(const char* file, int flags, Spelling spelling);
  // Only a whole BLAS counts. One with just the large routines, as NVBLAS, may not run on the CPU.
  static std::optional<BlasLibrary> first_loaded(Spelling spelling,
                                                 bool (*is_usable)(const BlasLibrary&));

  bool operator==(const BlasLibrary&) const = default;
  const char* path() const { return path_; }

  // Given "sgemm", and "cblas_sgemm" or another C name. Null if the library has none of its own.
  void* fortran_symbol(const char* name) const;
  void* c_symbol(const char* name) const;

  bool is_onemkl() const;
  bool is_ilp64() const;  // under the plain names

  // See core/fork.h. It does nothing unless the library is OpenBLAS.
  void stop_threads_at_forks() const;

 private:
  BlasLibrary(void* handle, const char* path, Spelling spelling)
      : handle_(handle), path_(path), spelling_(spelling) {}

  static std::optional<BlasLibrary> holding(const void* sgemm, Spelling spelling);
  void* own(void* symbol) const;

  void* handle_;
  const char* path_;
  Spelling spelling_;
};

// Tries the caller's spelling, and then the others.
template <class Find>
std::optional<BlasLibrary> in_any_spelling(Spelling preferred, Find find) {
  for (const Spelling spelling :
       {preferred, Spelling::plain, Spelling::suffixed, Spelling::numpy, Spelling::scipy}) {
    if (const std::optional<BlasLibrary> found = find(spelling)) return found;
  }
  return std::nullopt;
}

// Integers go as 64 bits, which on a little-endian machine also suits a 32-bit BLAS.
template <class T>
using FortranGemm = void(const char* transa, const char* transb, const std::int64_t* m,
                         const std::int64_t* n, const std::int64_t* k, const T* alpha,
                         const void* a, const std::int64_t* lda, const void* b,
                         const std::int64_t* ldb, const T* beta, void* c, const std::int64_t* ldc,
                         std::size_t transa_length, std::size_t transb_length);

// Whether both lie in one library.
bool in_same_library(const void* first, const void* second);

// Whether it is a whole BLAS, or a whole CBLAS, and not a library that only shares a name with one.
bool is_a_blas(const Image& library);

}  // namespace fastgemm
