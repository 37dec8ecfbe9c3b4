#include "host/host_blas.h"

#include <dlfcn.h>
#include <fastgemm/fastgemm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <new>
#include <tuple>

#include "core/cores.h"
#include "core/fork.h"
#include "core/message.h"
#include "core/symmetry.h"
#include "core/transform.h"

namespace fastgemm {
namespace {

static_assert(std::endian::native == std::endian::little);

// Sums in double precision, which makes FP32 accurate at any k.
template <class T>
void plain_gemm(const Problem& problem) {
  using Wide = std::conditional_t<kIsComplex<T>, Complex<double>, double>;
  const TransformOf<T> transform(problem.alpha, problem.beta);
  const auto element = [](const Operand& operand, std::int64_t row, std::int64_t l) {
    const T value = static_cast<const T*>(operand.data)[operand.offset(0, row, l)];
    return Scalar(conjugate_if(operand.conjugate, value)).as<Wide>();
  };
  for (std::int64_t i = 0; i < problem.m; ++i) {
    for (std::int64_t j = 0; j < problem.n; ++j) {
      Wide sum{};
      for (std::int64_t l = 0; l < problem.k; ++l) {
        if constexpr (kIsComplex<T>) {
          sum = multiply_add(element(problem.a, i, l), element(problem.b, j, l), sum);
        } else {
          sum += element(problem.a, i, l) * element(problem.b, j, l);
        }
      }
      T& c = static_cast<T*>(problem.c.data)[problem.c.offset(0, i, j)];
      c = transform(Scalar(sum).as<T>(), transform.reads_c() ? c : T{});
    }
  }
}

// Calls `body` with alpha and beta, in the type of the problem's sums.
template <class Body>
void with_scalars(const Problem& problem, const Body& body) {
  with_type(problem.a.type, [&]<class T>(T /*type*/) {
    body(problem.alpha.as<SumOf<T>>(), problem.beta.as<SumOf<T>>());
  });
}

// Nothing for a gemmt, which few libraries have, and those slowly.
std::optional<Signature> signature_of(const Problem& problem) {
  const bool is_hermitian = problem.structure.is_hermitian;
  switch (problem.structure.operation) {
    case Operation::product:
      if (!has_one_operand(problem) || problem.a.major != problem.b.major ||
          (is_hermitian && problem.alpha.im != 0) ||
          (problem.a.conjugate != problem.b.conjugate) != is_hermitian ||
          (problem.a.conjugate && problem.b.conjugate)) {
        break;
      }
      return is_hermitian ? Signature::HERK : Signature::SYRK;
    case Operation::rank_2k:
      return is_hermitian ? Signature::HER2K : Signature::SYR2K;
    case Operation::symmetric:
      return is_hermitian ? Signature::HEMM : Signature::SYMM;
    case Operation::triangular:
      return Signature::TRMM;
    case Operation::solve:
      return Signature::TRSM;
    case Operation::real_diagonal:
      break;
  }
  return std::nullopt;
}

// Fortran is column-major, so it computes the transpose of C, and B is its left factor.
const char* trans_of(const Operand& operand, bool is_b) {
  if (operand.major == (is_b ? Major::mn : Major::k)) return "N";
  return operand.conjugate ? "C" : "T";
}

// The length of each letter follows the arguments.
template <class... Arguments>
void call_fortran(void* routine, const Arguments*... arguments) {
  using Length = std::size_t;
  reinterpret_cast<void (*)(const Arguments*..., Length, Length, Length, Length)>(routine)(
      arguments..., 1, 1, 1, 1);
}

// A real scalar is read from the start of a complex one.
template <class T>
void call_other_routine(void* routine, const Problem& problem, T alpha, T beta) {
  const auto& [m, n, k] = std::tie(problem.m, problem.n, problem.k);
  const Structure& structure = problem.structure;
  const Output& c = problem.c;
  if (!structure.has_square()) {
    const char* const uplo = problem.triangle == Triangle::lower ? "U" : "L";
    const Operand& a = problem.b;
    const Operand& b = problem.a;
    if (structure.operation == Operation::rank_2k) {
      return call_fortran(routine, uplo, trans_of(a, true), &n, &k, &alpha, a.data, &a.ld, b.data,
                          &b.ld, &beta, c.data, &c.ld);
    }
    return call_fortran(routine, uplo, trans_of(a, true), &n, &k, &alpha, a.data, &a.ld, &beta,
                        c.data, &c.ld);
  }
  const Operand& a = problem.square();
  const Operand& b = problem.dense();
  const char* const side = structure.is_b ? "L" : "R";
  const char* const uplo =
      (structure.stored == Triangle::lower) == (a.major == Major::mn) ? "L" : "U";
  if (structure.is_triangular()) {
    return call_fortran(routine, side, uplo, trans_of(a, structure.is_b),
                        structure.has_unit_diagonal ? "U" : "N", &n, &m, &alpha, a.data, &a.ld,
                        c.data, &c.ld);
  }
  call_fortran(routine, side, uplo, &n, &m, &alpha, a.data, &a.ld, b.data, &b.ld, &beta, c.data,
               &c.ld);
}

// Having the symbol is not enough: in Julia's libblastrampoline, sgemm_ may be an empty stub.
bool multiplies(const BlasLibrary& library) {
  const float a[] = {2, 3};
  const float b[] = {5, 7};
  float c[4] = {};
  HostBlas(library).gemm(
      {.m = 2, .n = 2, .k = 1, .a = {a, 1}, .b = {b, 2, 0, Major::mn}, .c = {c, 2}});
  return std::ranges::equal(c, std::array{10.0F, 14.0F, 15.0F, 21.0F});
}

std::optional<BlasLibrary> if_it_multiplies(const std::optional<BlasLibrary>& library) {
  return library && multiplies(*library) ? library : std::nullopt;
}

// For a library that the program may never have loaded without us.
std::optional<BlasLibrary> adopt(const std::optional<BlasLibrary>& library) {
  if (library) library->stop_threads_at_forks();
  return if_it_multiplies(library);
}

std::optional<BlasLibrary> open_requested(const char* file, Spelling preferred) {
  expect_library_load();
  void* const handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  const char* why = nullptr;
  if (handle == nullptr) {
    why = dlerror();
  } else {
    const auto found = in_any_spelling(
        preferred, [&](Spelling spelling) { return BlasLibrary::within(handle, spelling); });
    if (adopt(found)) return found;
    why = dlsym(handle, "sgemm_") != nullptr ? "its sgemm_ is fastgemm's own" : "it has no sgemm_";
    if (found) why = "its sgemm gets a small product wrong";
    dlclose(handle);
  }
  warn_once(Warning::unusable_host_blas, "ignoring FASTGEMM_HOST_BLAS={}: {}", file, why);
  return std::nullopt;
}

// True while this thread is inside the library, which may be a wrapper that calls us back.
thread_local bool inside_gemm = false;
thread_local bool inside_other_routine = false;

template <class Call>
bool unless_inside(bool& inside, Call call) {
  if (inside) return false;
  const ForkDelay forks(ForkDelay::Work::blas_call);  // OpenBLAS takes locks in every call
  inside = true;
  call();
  inside = false;
  return true;
}

int transpose_if(bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; }

}  // namespace

HostBlas::HostBlas(const BlasLibrary& library) : description_(library.path()) {
  for (std::size_t i = 0; i < kRoutines.size(); ++i) {
    const auto type = static_cast<Element>(kRoutines[i].input);
    if (type == sum_of(type)) routines_[i] = library.fortran_symbol(kRoutines[i].c_name());
  }
  const auto query = [&](const char* name) {
    return reinterpret_cast<int (*)()>(library.c_symbol(name));
  };
  const auto is_threaded = query("openblas_get_parallel");
  count_threads_ = is_threaded != nullptr && is_threaded() != 0 ? query("openblas_get_num_threads")
                                                                : query("MKL_Get_Max_Threads");
  constexpr int kOwnThreads =
      1;  // and not OpenMP's, whose count the program's own loops follow too
  if (is_threaded != nullptr && is_threaded() == kOwnThreads)
    set_threads_ = reinterpret_cast<void (*)(int)>(library.c_symbol("openblas_set_num_threads"));
  set_own_threads_ = reinterpret_cast<int (*)(int)>(library.c_symbol("MKL_Set_Num_Threads_Local"));
  // Other libraries lack these, or get them wrong.
  if (library.is_onemkl()) {
    f16_gemm_ = reinterpret_cast<CblasGemm*>(library.c_symbol("cblas_gemm_f16f16f32"));
    bf16_gemm_ = reinterpret_cast<CblasGemm*>(library.c_symbol("cblas_gemm_bf16bf16f32"));
    sgemm_batch_ = reinterpret_cast<CblasBatch*>(library.c_symbol("cblas_sgemm_batch"));
  }
}

HostBlas HostBlas::choose(const char* requested, const std::optional<BlasLibrary>& callers,
                          Spelling spelling) {
  std::optional<BlasLibrary> library;
  if (requested[0] != '\0') library = open_requested(requested, spelling);
  if (!library) library = if_it_multiplies(callers);
  if (!library) {
    library = in_any_spelling(
        spelling, [](Spelling each) { return BlasLibrary::first_loaded(each, multiplies); });
    if (library) library->stop_threads_at_forks();  // another of our threads may be loading it
  }
  if (!library) expect_library_load();
  for (const char* soname : {"libopenblas.so.0", "libblas.so.3"}) {
    if (!library) library = adopt(BlasLibrary::open(soname, 0, Spelling::plain));
  }
  if (library) return HostBlas(*library);
  warn_once(Warning::no_host_blas,
            "found no BLAS for the CPU, and will use a slow loop; install OpenBLAS, or name a "
            "library in FASTGEMM_HOST_BLAS");
  return {};
}

void* HostBlas::routine(Signature signature, Element type) const {
  const std::size_t index = routine_for(signature, static_cast<int>(type), static_cast<int>(type));
  return index < routines_.size() ? routines_[index] : nullptr;
}

std::optional<int> HostBlas::threads() const {
  return count_threads_ != nullptr ? std::optional(std::max(count_threads_(), 1)) : std::nullopt;
}

HostBlas::SpareCore::SpareCore(const HostBlas& blas) : blas_(blas) {
  const int threads = blas.threads().value_or(1);
  const cpu_set_t cores = process_cores();
  if (threads <= 2 || threads != CPU_COUNT(&cores)) return;
  lowered_to_ = threads - 1;
  before_ = blas.set_own_threads_ != nullptr ? blas.set_own_threads_(lowered_to_) : threads;
  if (blas.set_threads_ != nullptr) blas.set_threads_(lowered_to_);
}

HostBlas::SpareCore::~SpareCore() {
  if (lowered_to_ == 0) return;
  if (blas_.set_own_threads_ != nullptr) blas_.set_own_threads_(before_);
  // Another thread of the program may have set a limit meanwhile.
  if (blas_.set_threads_ != nullptr && blas_.threads() == lowered_to_) blas_.set_threads_(before_);
}

void HostBlas::call_row_major(CblasGemm* gemm, const Problem& problem) {
  gemm(FASTGEMM_ROW_MAJOR, transpose_if(problem.a.major == Major::mn),
       transpose_if(problem.b.major == Major::k), problem.m, problem.n, problem.k,
       problem.alpha.as<float>(), problem.a.data, problem.a.ld, problem.b.data, problem.b.ld,
       problem.beta.as<float>(), problem.c.data, problem.c.ld);
}

void HostBlas::gemm(const Problem& problem) const {
  void* const function = routine(Signature::GEMM, problem.a.type);
  with_scalars(problem, [&]<class T>(T alpha, T beta) {
    if (function == nullptr) return plain_gemm<T>(problem);
    const bool served = unless_inside(inside_gemm, [&] {
      call_fortran(function, trans_of(problem.b, true), trans_of(problem.a, false), &problem.n,
                   &problem.m, &problem.k, &alpha, problem.b.data, &problem.b.ld, problem.a.data,
                   &problem.a.ld, &beta, problem.c.data, &problem.c.ld);
    });
    if (served) return;
    warn_once(Warning::host_blas_calls_back,
              "{} calls back into fastgemm, so a slow loop serves it; name another library in "
              "FASTGEMM_HOST_BLAS",
              description_);
    plain_gemm<T>(problem);
  });
}

bool HostBlas::other_routine(const Problem& problem) const {
  const std::optional<Signature> signature = signature_of(problem);
  void* const function = signature ? routine(*signature, problem.a.type) : nullptr;
  return function != nullptr && unless_inside(inside_other_routine, [&] {
           with_scalars(problem, [&](auto alpha, auto beta) {
             call_other_routine(function, problem, alpha, beta);
           });
         });
}

bool HostBlas::sgemm_batch(const Problem& problem) const {
  if (sgemm_batch_ == nullptr || problem.a.type != Element::f32) return false;
  const auto alpha = problem.alpha.as<float>();
  const auto beta = problem.beta.as<float>();
  // In one call, so that oneMKL shares the batch among its threads as it would without us.
  constexpr Int kMostAtOnce = 1 << 20;
  const Int at_once = std::min(problem.batch, kMostAtOnce);
  const std::unique_ptr<const void*[]> pointers(new (std::nothrow) const void*[3 * at_once]);
  if (!pointers) return false;
  return unless_inside(inside_other_routine, [&] {
    const void** const a = pointers.get();
    const void** const b = a + at_once;
    const void** const c = b + at_once;
    const int transa = transpose_if(problem.a.major == Major::mn);
    const int transb = transpose_if(problem.b.major == Major::k);
    for_each_part(problem, {at_once, problem.m, problem.n}, [&](const Problem& some) {
      for (Int i = 0; i < some.batch; ++i) {
        a[i] = static_cast<const float*>(some.a.data) + some.a.offset(i, 0, 0);
        b[i] = static_cast<const float*>(some.b.data) + some.b.offset(i, 0, 0);
        c[i] = static_cast<float*>(some.c.data) + some.c.offset(i, 0, 0);
      }
      sgemm_batch_(FASTGEMM_ROW_MAJOR, &transa, &transb, &some.m, &some.n, &some.k, &alpha, a,
                   &some.a.ld, b, &some.b.ld, &beta, c, &some.c.ld, 1, &some.batch);
    });
  });
}

bool HostBlas::gemm_16_bit(const Problem& problem) const {
  CblasGemm* const gemm = problem.a.type == Element::f16 ? f16_gemm_ : bf16_gemm_;
  if (gemm == nullptr || problem.c.type != Element::f32) return false;
  return unless_inside(inside_other_routine, [&] {
    for_each_part(problem, {1, problem.m, problem.n},
                  [&](const Problem& one) { call_row_major(gemm, one); });
  });
}

}  // namespace fastgemm
