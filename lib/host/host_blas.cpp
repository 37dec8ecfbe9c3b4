#include "host/host_blas.h"

#include <dlfcn.h>
#include <fastgemm/fastgemm.h>

#include <algorithm>
#include <array>
#include <bit>
#include <memory>
#include <new>

#include "core/message.h"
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

constexpr const char* gemm_name_for(Element type) {
  switch (type) {
    case Element::f32:
      return "sgemm";
    case Element::f64:
      return "dgemm";
    case Element::c32:
      return "cgemm";
    case Element::c64:
      return "zgemm";
    case Element::f16:
    case Element::bf16:
      break;
  }
  return nullptr;
}

constexpr std::size_t index_of(Element type) { return static_cast<std::size_t>(type); }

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

std::optional<BlasLibrary> open_requested(const char* file, Spelling preferred) {
  void* const handle = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
  const char* why = nullptr;
  if (handle == nullptr) {
    why = dlerror();
  } else {
    const auto found = in_any_spelling(
        preferred, [&](Spelling spelling) { return BlasLibrary::within(handle, spelling); });
    if (if_it_multiplies(found)) return found;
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
  inside = true;
  call();
  inside = false;
  return true;
}

int transpose_if(bool transposed) { return transposed ? FASTGEMM_TRANS : FASTGEMM_NO_TRANS; }

}  // namespace

HostBlas::HostBlas(const BlasLibrary& library) : description_(library.path()) {
  for (const Element type : kElements) {
    if (const char* const name = gemm_name_for(type))
      gemms_[index_of(type)] = library.fortran_symbol(name);
  }
  syrks_[index_of(Element::f32)] = library.fortran_symbol("ssyrk");
  syrks_[index_of(Element::f64)] = library.fortran_symbol("dsyrk");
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
  if (!library)
    library = in_any_spelling(
        spelling, [](Spelling each) { return BlasLibrary::first_loaded(each, multiplies); });
  for (const char* soname : {"libopenblas.so.0", "libblas.so.3"}) {
    if (!library) library = if_it_multiplies(BlasLibrary::open(soname, 0, Spelling::plain));
  }
  if (library) return HostBlas(*library);
  warn_once(Warning::no_host_blas,
            "found no BLAS for the CPU, and will use a slow loop; install OpenBLAS, or name a "
            "library in FASTGEMM_HOST_BLAS");
  return {};
}

void HostBlas::call_row_major(CblasGemm* gemm, const Problem& problem) {
  gemm(FASTGEMM_ROW_MAJOR, transpose_if(problem.a.major == Major::mn),
       transpose_if(problem.b.major == Major::k), problem.m, problem.n, problem.k,
       problem.alpha.as<float>(), problem.a.data, problem.a.ld, problem.b.data, problem.b.ld,
       problem.beta.as<float>(), problem.c.data, problem.c.ld);
}

void HostBlas::gemm(const Problem& problem) const {
  void* const routine = gemms_[index_of(problem.a.type)];
  const auto letter = [](const Operand& operand, Major as_is) {
    if (operand.major == as_is) return "N";
    return operand.conjugate ? "C" : "T";
  };
  with_scalars(problem, [&]<class T>(T alpha, T beta) {
    if (routine == nullptr) return plain_gemm<T>(problem);
    const bool served = unless_inside(inside_gemm, [&] {
      // Fortran is column-major, so it computes the transpose: B comes first.
      reinterpret_cast<FortranGemm<T>*>(routine)(
          letter(problem.b, Major::mn), letter(problem.a, Major::k), &problem.n, &problem.m,
          &problem.k, &alpha, problem.b.data, &problem.b.ld, problem.a.data, &problem.a.ld, &beta,
          problem.c.data, &problem.c.ld, 1, 1);
    });
    if (served) return;
    warn_once(Warning::host_blas_calls_back,
              "{} calls back into fastgemm, so a slow loop serves it; name another library in "
              "FASTGEMM_HOST_BLAS",
              description_);
    plain_gemm<T>(problem);
  });
}

bool HostBlas::syrk(const Problem& problem, Triangle triangle) const {
  auto* const routine = reinterpret_cast<Syrk*>(syrks_[index_of(problem.a.type)]);
  return routine != nullptr && unless_inside(inside_other_routine, [&] {
           with_scalars(problem, [&](auto alpha, auto beta) {
             routine(triangle == Triangle::lower ? "U" : "L",
                     problem.a.major == Major::k ? "T" : "N", &problem.n, &problem.k, &alpha,
                     problem.a.data, &problem.a.ld, &beta, problem.c.data, &problem.c.ld, 1, 1);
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
