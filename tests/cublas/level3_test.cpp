// cuBLAS's routines other than GEMM, with FASTGEMM_CUBLAS=always.
#include "core/unaligned.h"
#include "cublas/abi.h"
#include "cublas/calls.h"
#include "support/on_backend.h"

namespace fastgemm::testing {
namespace {

namespace abi = fastgemm::cublas;
static_assert(abi::kFillLower == CUBLAS_FILL_MODE_LOWER &&
              abi::kFillUpper == CUBLAS_FILL_MODE_UPPER);
static_assert(abi::kNonUnit == CUBLAS_DIAG_NON_UNIT && abi::kUnit == CUBLAS_DIAG_UNIT);
static_assert(abi::kSideLeft == CUBLAS_SIDE_LEFT && abi::kSideRight == CUBLAS_SIDE_RIGHT);

// Turns into whatever type cuBLAS's own declaration has in its place.
struct Any {
  template <class T>
  operator T() const {
    if constexpr (std::is_pointer_v<T>) {
      return reinterpret_cast<T>(word);
    } else {
      return static_cast<T>(word);
    }
  }

  std::intptr_t word;
};

template <class T>
Any any(T value) {
  if constexpr (std::is_pointer_v<T>) {
    return {reinterpret_cast<std::intptr_t>(value)};
  } else {
    return {static_cast<std::intptr_t>(value)};
  }
}

// The forms that have no twin in BLAS.
enum class Form : std::uint8_t { as_in_blas, syrkx, herkx, apart, batched };

struct Level3Fixture {
  Level3Fixture() { REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS); }
  ~Level3Fixture() { cublasDestroy(handle); }

  template <class... Parameters>
  cublasStatus_t run(const char* name, cublasStatus_t (*function)(Parameters...), const Call& x,
                     Form form) {
    std::array<double, 2> alpha{};
    std::array<double, 2> beta{};
    with_type(static_cast<Element>(x.input), [&]<class T>(T /*type*/) {
      store_element(alpha.data(), 0, x.alpha.as<SumOf<T>>());
      store_element(beta.data(), 0, x.beta.as<SumOf<T>>());
    });
    const Any side = any(x.side - FASTGEMM_LEFT);
    const Any uplo = any(FASTGEMM_LOWER - x.uplo);
    const Any trans = any(x.transa - FASTGEMM_NO_TRANS);
    const auto pointers = upload(std::vector<const void*>{x.a, x.c});
    std::vector<Any> words{any(handle)};
    const auto add = [&](auto... more) { (words.push_back(more), ...); };
    if (has_side(x.signature)) add(side);
    add(uplo);
    if (!has_side(x.signature) || has_diag(x.signature)) add(trans);
    if (has_diag(x.signature)) add(any(x.diag - FASTGEMM_NON_UNIT));
    has_side(x.signature) ? add(any(x.m), any(x.n)) : add(any(x.n), any(x.k));
    add(any(alpha.data()), any(form == Form::batched ? pointers->data() : x.a), any(x.lda));
    if (x.signature == Signature::TRMM && form != Form::apart) {
      add(any(x.c), any(x.ldc));
    } else if (!has_no_b(x.signature) && x.signature != Signature::TRSM) {
      add(any(x.b), any(x.ldb));
    }
    if (!has_diag(x.signature)) add(any(beta.data()));
    add(any(form == Form::batched ? pointers->data() + sizeof(void*) : x.c), any(x.ldc));
    if (form == Form::batched) add(any(1));
    REQUIRE(words.size() == sizeof...(Parameters));
    const cublasStatus_t status = [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
      return call(name, function, words[kIndex]...);
    }
    (std::index_sequence_for<Parameters...>());
    std::vector<const void*> after(2);
    download(after, *pointers);  // waits for the call, which may still need them
    return status;
  }

  template <class Function>
  void check(const char* name, Function* function, const std::string& routine,
             Form form = Form::as_in_blas) {
    for (int round = 0; round < 3; ++round) {
      Call call = random_call(random, kRoutines[routine_named(routine)], 2, 40);
      call.layout = FASTGEMM_COL_MAJOR;
      if (form == Form::syrkx || form == Form::herkx) {
        const int transposed = form == Form::herkx ? kConjTrans : FASTGEMM_TRANS;
        call.transa = round == 0 ? transposed : FASTGEMM_NO_TRANS;
        call.transb = round == 0 ? FASTGEMM_NO_TRANS : transposed;
        call.has_real_diagonal = form == Form::herkx;
        if (form == Form::herkx) call.beta = call.beta.re;
      }
      ExactRoutine exact(call);
      INFO(exact.description());
      // A count of multiprocessors is a wish that only cuBLAS can grant.
      const bool is_for_cublas = round == 2;
      cublasSetSmCountTarget(handle, is_for_cublas ? 2 : 0);
      CHECK(run_on_backend(exact, [&](const Call& placed) {
              return run(name, function, placed, form);
            }) == CUBLAS_STATUS_SUCCESS);
      CHECK(was_served() != is_for_cublas);
      if (!is_for_cublas) CHECK(exact.is_right());
      if (is_for_cublas && has_stand_in()) CHECK(exact.is_untouched());
    }
  }

  cublasHandle_t handle = nullptr;
  std::mt19937 random{1};
};

#define BOTH_WIDTHS(name, ...)     \
  check(#name, name, __VA_ARGS__); \
  check(#name "_64", name##_64, __VA_ARGS__)

#define OF_ANY_TYPE(X, x)                                 \
  BOTH_WIDTHS(cublas##X##syrk_v2, x "syrk");              \
  BOTH_WIDTHS(cublas##X##syr2k_v2, x "syr2k");            \
  BOTH_WIDTHS(cublas##X##syrkx, x "gemmt", Form::syrkx);  \
  BOTH_WIDTHS(cublas##X##symm_v2, x "symm");              \
  BOTH_WIDTHS(cublas##X##trmm_v2, x "trmm");              \
  BOTH_WIDTHS(cublas##X##trmm_v2, x "trmm", Form::apart); \
  BOTH_WIDTHS(cublas##X##trsm_v2, x "trsm");              \
  BOTH_WIDTHS(cublas##X##trsmBatched, x "trsm", Form::batched)

#define OF_COMPLEX_TYPE(X, x)                            \
  OF_ANY_TYPE(X, x);                                     \
  BOTH_WIDTHS(cublas##X##herk_v2, x "herk");             \
  BOTH_WIDTHS(cublas##X##her2k_v2, x "her2k");           \
  BOTH_WIDTHS(cublas##X##herkx, x "gemmt", Form::herkx); \
  BOTH_WIDTHS(cublas##X##hemm_v2, x "hemm")

TEST_CASE_FIXTURE(Level3Fixture, "every routine of cuBLAS is served, or passed on as it came") {
  OF_ANY_TYPE(S, "s");
  OF_ANY_TYPE(D, "d");
  OF_COMPLEX_TYPE(C, "c");
  OF_COMPLEX_TYPE(Z, "z");
}

TEST_CASE_FIXTURE(Level3Fixture, "a routine with a bad flag or size goes to cuBLAS") {
  for (const auto spoil :
       {+[](Call& call) { call.uplo = FASTGEMM_LOWER - int{CUBLAS_FILL_MODE_FULL}; },
        +[](Call& call) { call.side += 2; }, +[](Call& call) { call.transa = kConjNoTrans; },
        +[](Call& call) { call.ldc = 1; }}) {
    Call call = random_call(random, kRoutines[routine_named("strsm")], 5, 9);
    call.layout = FASTGEMM_COL_MAJOR;
    ExactRoutine exact(call);
    run_on_backend(exact, [&](Call placed) {
      spoil(placed);
      return run("cublasStrsm_v2", cublasStrsm_v2, placed, Form::as_in_blas);
    });
    CHECK(!was_served());
  }
}

}  // namespace
}  // namespace fastgemm::testing
