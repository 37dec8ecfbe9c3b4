// cuBLAS's GEMMs, with FASTGEMM_CUBLAS=always.
#include <functional>

#include "cublas/abi.h"
#include "cublas/calls.h"

namespace fastgemm::testing {
namespace {

namespace abi = fastgemm::cublas;
static_assert(abi::kNotInitialized == CUBLAS_STATUS_NOT_INITIALIZED);
static_assert(abi::kOpN == CUBLAS_OP_N && abi::kOpC == CUBLAS_OP_C);
static_assert(abi::kR32F == CUDA_R_32F && abi::kR16F == CUDA_R_16F && abi::kR16BF == CUDA_R_16BF);
static_assert(abi::kCompute16F == CUBLAS_COMPUTE_16F && abi::kCompute32F == CUBLAS_COMPUTE_32F);
static_assert(abi::kComputeTf32 == CUBLAS_COMPUTE_32F_FAST_TF32);
static_assert(abi::kDefaultMath == CUBLAS_DEFAULT_MATH &&
              abi::kTf32Math == CUBLAS_TF32_TENSOR_OP_MATH);
static_assert(abi::kNoReducedPrecisionReduction ==
              CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
static_assert(abi::kDefaultAlgorithm == CUBLAS_GEMM_DEFAULT);
static_assert(abi::kDefaultTensorAlgorithm == CUBLAS_GEMM_DEFAULT_TENSOR_OP);
static_assert(abi::kScalarsOnDevice == CUBLAS_POINTER_MODE_DEVICE);
static_assert(static_cast<int>(abi::PreferenceAttribute::reduction_schemes) ==
              CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK);
static_assert(static_cast<int>(abi::PreferenceAttribute::arithmetic) ==
              CUBLASLT_MATMUL_PREF_IMPL_MASK);
static_assert(sizeof(abi::HeuristicResult) == sizeof(cublasLtMatmulHeuristicResult_t));
static_assert(offsetof(abi::HeuristicResult, workspace_bytes) ==
              offsetof(cublasLtMatmulHeuristicResult_t, workspaceSize));

struct Handle {
  Handle() { REQUIRE(cublasCreate(&value) == CUBLAS_STATUS_SUCCESS); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { cublasDestroy(value); }

  cublasHandle_t value = nullptr;
};

// Converts to whatever type a parameter has.
template <class T>
struct Any {
  template <class To>
  operator To() const {
    if constexpr (std::is_pointer_v<To>) {
      void* const address = const_cast<void*>(value);
      return static_cast<To>(address);
    } else {
      return static_cast<To>(value);
    }
  }
  T value;
};
Any<const void*> any(const void* pointer) { return {pointer}; }
Any<std::int64_t> any(std::int64_t number) { return {number}; }

struct Given : fastgemm_product {
  cublasHandle_t handle;
  int compute = CUBLAS_COMPUTE_32F;
  int algorithm = CUBLAS_GEMM_DEFAULT;
};

enum class Batching : std::uint8_t { none, pointers, strides };

struct Routine {
  Batching batching;
  std::vector<Element> inputs;
  bool has_half_scalars;
  std::function<cublasStatus_t(const Given&)> call;
};

// The headers overload these for older programs.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*,
                              cudaDataType, int, const void*, void*, cudaDataType, int,
                              cublasComputeType_t, cublasGemmAlgo_t);
using BatchedEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                 int, const void*, const void* const*, cudaDataType, int,
                                 const void* const*, cudaDataType, int, const void*, void* const*,
                                 cudaDataType, int, int, cublasComputeType_t, cublasGemmAlgo_t);
using StridedEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,
                                 int, const void*, const void*, cudaDataType, int, long long,
                                 const void*, cudaDataType, int, long long, const void*, void*,
                                 cudaDataType, int, long long, int, cublasComputeType_t,
                                 cublasGemmAlgo_t);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CALLING(name, function, ...)                                                      \
  [](const Given& x) {                                                                    \
    return call(name, function, x.handle, operation_of(x.transa), operation_of(x.transb), \
                any(x.m), any(x.n), any(x.k), any(x.alpha), __VA_ARGS__);                 \
  }
#define BOTH_WIDTHS(name, cast, batching, inputs, half, ...)                                    \
  Routine{Batching::batching, inputs, half, CALLING(#name, cast(name), __VA_ARGS__)}, Routine { \
    Batching::batching, inputs, half, CALLING(#name "_64", name##_64, __VA_ARGS__)              \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define PLAIN any(x.a), any(x.lda), any(x.b), any(x.ldb), any(x.beta), any(x.d), any(x.ldd)
#define STRIDED                                                                              \
  any(x.a), any(x.lda), x.stride_a, any(x.b), any(x.ldb), x.stride_b, any(x.beta), any(x.d), \
      any(x.ldd), x.stride_d, any(x.batch)
#define TYPED                                                                               \
  any(x.a), data_type_of(x.input), any(x.lda), any(x.b), data_type_of(x.input), any(x.ldb), \
      any(x.beta), any(x.d), data_type_of(x.output), any(x.ldd)
#define TYPED_STRIDED                                                                       \
  any(x.a), data_type_of(x.input), any(x.lda), x.stride_a, any(x.b), data_type_of(x.input), \
      any(x.ldb), x.stride_b, any(x.beta), any(x.d), data_type_of(x.output), any(x.ldd),    \
      x.stride_d, any(x.batch)
#define MODES any(x.compute), any(x.algorithm)

const std::vector<Element> kSingle{Element::f32};
const std::vector<Element> kHalf{Element::f16};
const std::vector<Element> kAll{Element::f32, Element::f16, Element::bf16};

// clang-format off
const std::vector<Routine> kRoutines{
    BOTH_WIDTHS(cublasGemmEx, static_cast<GemmEx*>, none, kAll, false, TYPED, MODES),
    BOTH_WIDTHS(cublasGemmBatchedEx, static_cast<BatchedEx*>, pointers, kAll, false, TYPED, any(x.batch), MODES),
    BOTH_WIDTHS(cublasGemmStridedBatchedEx, static_cast<StridedEx*>, strides, kAll, false, TYPED_STRIDED, MODES),
    BOTH_WIDTHS(cublasSgemmEx, , none, kAll, false, TYPED),
    BOTH_WIDTHS(cublasSgemm_v2, , none, kSingle, false, PLAIN),
    BOTH_WIDTHS(cublasSgemmBatched, , pointers, kSingle, false, PLAIN, any(x.batch)),
    BOTH_WIDTHS(cublasSgemmStridedBatched, , strides, kSingle, false, STRIDED),
    BOTH_WIDTHS(cublasHgemm, , none, kHalf, true, PLAIN),
    BOTH_WIDTHS(cublasHgemmBatched, , pointers, kHalf, true, PLAIN, any(x.batch)),
    BOTH_WIDTHS(cublasHgemmStridedBatched, , strides, kHalf, true, STRIDED),
};
// clang-format on

// Short enough that cuBLAS's own 16-bit sums are exact too.
const Case kSmall{
    .m = 24, .n = 17, .k = 8, .inputs = {.aligned = true}, .result = {.aligned = true}};

// Calls `body(product, status)` after each routine has run on each of its types.
template <class Body>
void for_each_routine(const Handle& handle, bool scalars_on_gpu, const Body& body) {
  int layout = 0;
  for (const Routine& routine : kRoutines) {
    for (const Element input : routine.inputs) {
      Case test = kSmall.in_layout(layout++ % 4);
      test.batch = routine.batching == Batching::none ? 1 : 3;
      CublasProduct product(test, input,
                            {.alpha = 2,
                             .beta = -1,
                             .scalars_on_gpu = scalars_on_gpu,
                             .has_pointers = routine.batching == Batching::pointers,
                             .wide_result = input == Element::bf16 ||
                                            (layout % 2 == 0 && !routine.has_half_scalars)});
      Given given{product.arguments(), handle.value};
      const Half halves[] = {narrow<Half>(2), narrow<Half>(-1)};
      if (routine.has_half_scalars) {
        const auto* const scalars =
            scalars_on_gpu ? static_cast<const Half*>(product.upload(halves, sizeof halves))
                           : halves;
        given.alpha = scalars;
        given.beta = scalars + 1;
      }
      body(product, routine.call(given));
    }
  }
}

TEST_CASE("every routine is served, with scalars on the host and on the GPU") {
  const Handle handle;
  for (const bool on_gpu : {false, true}) {
    cublasSetPointerMode(handle.value,
                         on_gpu ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST);
    for_each_routine(handle, on_gpu, std::mem_fn(&CublasProduct::check_served));
  }
}

TEST_CASE("every routine goes on with its own arguments in the pedantic mode") {
  const Handle handle;
  cublasSetMathMode(handle.value, CUBLAS_PEDANTIC_MATH);
  for_each_routine(handle, false, std::mem_fn(&CublasProduct::check_passed_on));
}

// Runs cublasGemmEx after `change` has had its way with the arguments or the handle.
void check_after(void (CublasProduct::*expectation)(cublasStatus_t) const,
                 const std::function<void(Given&)>& change, const Case& test = kSmall) {
  const Handle handle;
  const CublasProduct product(test, Element::f32, {});
  Given given{product.arguments(), handle.value};
  change(given);
  (product.*expectation)(kRoutines[0].call(given));
}
constexpr auto kServed = &CublasProduct::check_served;
constexpr auto kPassedOn = &CublasProduct::check_passed_on;
constexpr auto kRefused = &CublasProduct::check_refused;

TEST_CASE("a mode that fastgemm cannot honour is cuBLAS's") {
  for (const int compute :
       {CUBLAS_COMPUTE_32F_PEDANTIC, CUBLAS_COMPUTE_32F_FAST_16F, CUBLAS_COMPUTE_32F_FAST_16BF})
    check_after(kPassedOn, [&](Given& x) { x.compute = compute; });
  constexpr int kEmulatedBf16x9 = 4;
  for (const int math : {1, kEmulatedBf16x9})
    check_after(kPassedOn, [&](Given& x) { cublasSetMathMode(x.handle, any(math)); });
  check_after(kPassedOn, [](Given& x) { x.algorithm = CUBLAS_GEMM_ALGO2; });
  check_after(kPassedOn, [](Given& x) { cublasSetSmCountTarget(x.handle, 8); });
}

TEST_CASE("a tiny workspace is cuBLAS's, until the stream is set again") {
  const auto workspace = backend().allocate(4 << 20, false);
  const auto set = [&](const Given& x, std::size_t bytes) {
    cublasSetWorkspace(x.handle, workspace->data(), bytes);
  };
  check_after(kPassedOn, [&](Given& x) { set(x, 128 << 10); });
  check_after(kServed, [](Given&) {});  // perhaps with the same address for its handle
  check_after(kServed, [&](Given& x) { set(x, 128 << 10), set(x, 4 << 20); });
  check_after(kServed, [&](Given& x) { set(x, 128 << 10), cublasSetStream(x.handle, nullptr); });
}

TEST_CASE("TF32 is used only where it is asked for") {
  const auto uses_tf32 = [](const std::function<void(Given&)>& change) {
    check_after(kServed, change, {.m = 256, .n = 192, .k = 256});
    return std::strstr(fastgemm_last_kernel(), "tf32") != nullptr;
  };
  CHECK(uses_tf32([](Given& x) { x.compute = CUBLAS_COMPUTE_32F_FAST_TF32; }));
  CHECK(uses_tf32([](Given& x) { cublasSetMathMode(x.handle, CUBLAS_TF32_TENSOR_OP_MATH); }));
  // As CuPy and faiss call.
  CHECK(!uses_tf32(
      [](Given& x) { x.compute = CUDA_R_32F, x.algorithm = CUBLAS_GEMM_DEFAULT_TENSOR_OP; }));
  CHECK(!uses_tf32([](Given& x) {
    cublasSetMathMode(x.handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION);
  }));
}

TEST_CASE("an invalid call gets cuBLAS's own error") {
  check_after(kRefused, [](Given& x) { x.handle = nullptr; });
  check_after(kRefused, [](Given& x) { x.m = -1; });
  check_after(kRefused, [](Given& x) { x.lda = 3; });
  check_after(kRefused, [](Given& x) { x.ldd = 3; });
  check_after(kRefused, [](Given& x) { x.output = FASTGEMM_F16; });
  check_after(kRefused, [](Given& x) { x.compute = CUBLAS_COMPUTE_16F; });
  check_after(kRefused, [](Given& x) { x.compute = 1000; });
}

TEST_CASE("complex matrices with real scalars get cuBLAS's own refusal") {
  const Handle handle;
  const auto memory = backend().allocate(4096, false);
  void* const a = memory->data();
  void* const c = memory->data() + 2048;
  const float scalars[] = {1, 0};
  const cublasStatus_t status =
      call("cublasSgemmEx", cublasSgemmEx, handle.value, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, scalars,
           a, CUDA_C_32F, 8, a, CUDA_C_32F, 8, scalars, c, CUDA_C_32F, 8);
  CHECK(!was_served());
  CHECK((has_stand_in() || status != CUBLAS_STATUS_SUCCESS));
}

TEST_CASE("a call from inside cuBLAS goes back to it" * doctest::skip(!has_stand_in())) {
  const Handle handle;
  const CublasProduct product(kSmall, Element::f32, {});
  cublasSetMathMode(handle.value, CUBLAS_PEDANTIC_MATH);
  kRoutines[0].call({product.arguments(), handle.value});
  cublasSetMathMode(handle.value, CUBLAS_DEFAULT_MATH);
  const StandInCall first = *stand_in_last_call();
  stand_in_call_back(reinterpret_cast<void*>(static_cast<GemmEx*>(cublasGemmEx)), first.arguments);
  CHECK(stand_in_last_call()->count == first.count + 1);
  product.check_passed_on(CUBLAS_STATUS_SUCCESS);
}

}  // namespace
}  // namespace fastgemm::testing
