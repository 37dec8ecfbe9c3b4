// cuBLAS's GEMMs of doubles and complex doubles, with FASTGEMM_CUBLAS=always.
#include <complex>

#include "cublas/abi.h"
#include "cublas/calls.h"

namespace fastgemm::testing {
namespace {

namespace abi = fastgemm::cublas;
static_assert(abi::kR64F == CUDA_R_64F && abi::kC64F == CUDA_C_64F);
static_assert(abi::kCompute64F == CUBLAS_COMPUTE_64F);

constexpr int kM = 9;
constexpr int kN = 7;
constexpr int kK = 70;
constexpr int kBatch = 2;
constexpr cublasOperation_t kAsIs = CUBLAS_OP_N;
constexpr cublasOperation_t kAdjoint = CUBLAS_OP_C;

template <class T>
struct OnGpu {
  explicit OnGpu(std::vector<T> given)
      : values(std::move(given)), block(backend().allocate(values.size() * sizeof(T), false)) {
    block->copy(block->data(), static_cast<const void*>(values.data()), values.size() * sizeof(T));
  }

  T* data() const { return reinterpret_cast<T*>(block->data()); }
  std::vector<T> download() const {
    std::vector<T> now(values.size());
    block->copy(static_cast<void*>(now.data()), block->data(), now.size() * sizeof(T));
    return now;
  }

  std::vector<T> values;
  std::unique_ptr<Block> block;
};

// C = 2 A B^H - C, in whole numbers whose products FP32 could not hold. `T` is cuBLAS's type.
template <class T>
struct DoubleProduct {
  static constexpr bool kComplex = !std::is_same_v<T, double>;
  static constexpr cudaDataType kType = kComplex ? CUDA_C_64F : CUDA_R_64F;
  using Number = std::complex<double>;

  static T stored(Number value) {
    if constexpr (kComplex) {
      return {value.real(), value.imag()};
    } else {
      return value.real();
    }
  }
  static Number number(T value) {
    if constexpr (kComplex) {
      return {value.x, value.y};
    } else {
      return value;
    }
  }
  static std::vector<T> draw(int count, int seed) {
    std::vector<T> values;
    for (int i = seed; i < seed + count; ++i)
      values.push_back(stored({i * 7919 % 200003 - 1e5, i * 10007 % 200003 - 1e5}));
    return values;
  }
  static std::vector<T*> pointers_to(const OnGpu<T>& matrices) {
    return {matrices.data(), matrices.data() + matrices.values.size() / kBatch};
  }

  Number exact(int batch, int row, int col) const {
    Number sum = 0;
    for (int l = 0; l < kK; ++l) {
      sum += number(a.values[(batch * kK + l) * kM + row]) *
             std::conj(number(b.values[(batch * kK + l) * kN + col]));
    }
    return 2.0 * sum - number(c.values[(batch * kN + col) * kM + row]);
  }

  // `finish` does to an element what the call adds to the formula.
  template <class Finish>
  void check(cublasStatus_t status, const OnGpu<T>& result, int products, Finish finish) const {
    CHECK(status == CUBLAS_STATUS_SUCCESS);
    CHECK(was_served());
    const std::vector<T> found = result.download();
    int wrong = 0;
    for (int i = 0; i < kBatch * kM * kN; ++i) {
      const int batch = i / (kM * kN);
      const Number expected = batch < products ? finish(exact(batch, i % kM, i / kM % kN), i % kM)
                                               : number(result.values[i]);
      wrong += number(found[i]) != expected;
    }
    CHECK(wrong == 0);
  }

  OnGpu<T> a{draw(kBatch * kM * kK, 1)};
  OnGpu<T> b{draw(kBatch * kN * kK, 5000)};
  OnGpu<T> c{draw(kBatch * kM * kN, 9000)};
  OnGpu<T*> each_a{pointers_to(a)};
  OnGpu<T*> each_b{pointers_to(b)};
  OnGpu<T*> each_c{pointers_to(c)};
  OnGpu<T> scalars{{stored(2), stored(-1)}};
};

struct Modes {
  cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_HOST;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  bool is_served = true;
};

// `routine(handle, product, alpha, beta)` makes one call for the first `products` of the batch.
template <class T, class Routine>
void check_routine(const Modes& modes, int products, Routine routine) {
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  cublasSetPointerMode(handle, modes.scalars);
  cublasSetMathMode(handle, modes.math);
  const DoubleProduct<T> x;
  const T* const alpha =
      modes.scalars == CUBLAS_POINTER_MODE_HOST ? x.scalars.values.data() : x.scalars.data();
  const cublasStatus_t status = routine(handle, x, alpha, alpha + 1);
  if (modes.is_served) {
    x.check(status, x.c, products, [](auto value, int /*row*/) { return value; });
  } else {
    CHECK(!was_served());
  }
  cublasDestroy(handle);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CHECK_ROUTINE(T, name, products, ...)                                          \
  check_routine<T>(modes, products, [](auto handle, auto& x, auto alpha, auto beta) {  \
    return call(#name, name, handle, kAsIs, kAdjoint, kM, kN, kK, alpha, __VA_ARGS__); \
  })
#define CHECK_FORMS(T, gemm, width)                                                              \
  CHECK_ROUTINE(T, gemm##_v2##width, 1, x.a.data(), kM, x.b.data(), kN, beta, x.c.data(), kM);   \
  CHECK_ROUTINE(T, gemm##Batched##width, kBatch, x.each_a.data(), kM, x.each_b.data(), kN, beta, \
                x.each_c.data(), kM, kBatch);                                                    \
  CHECK_ROUTINE(T, gemm##StridedBatched##width, kBatch, x.a.data(), kM, kM* kK, x.b.data(), kN,  \
                kN* kK, beta, x.c.data(), kM, kM* kN, kBatch)
#define CHECK_EX(T, compute)                                                                   \
  CHECK_ROUTINE(T, cublasGemmEx_64, 1, x.a.data(), x.kType, kM, x.b.data(), x.kType, kN, beta, \
                x.c.data(), x.kType, kM, static_cast<cublasComputeType_t>(compute),            \
                CUBLAS_GEMM_DEFAULT)
// NOLINTEND(bugprone-macro-parentheses)

// The 32-bit cublasDgemm and cublasZgemm are macros in cuBLAS's headers, which ## keeps out.
void check_real_routines(const Modes& modes) {
  CHECK_FORMS(double, cublasDgemm, );
  CHECK_FORMS(double, cublasDgemm, _64);
  CHECK_EX(double, CUBLAS_COMPUTE_64F);
}

void check_complex_routines(const Modes& modes) {
  CHECK_FORMS(cuDoubleComplex, cublasZgemm, );
  CHECK_FORMS(cuDoubleComplex, cublasZgemm, _64);
  CHECK_EX(cuDoubleComplex, CUBLAS_COMPUTE_64F);
}

TEST_CASE("every routine for doubles is served, whether or not TF32 is allowed") {
  for (const cublasMath_t math : {CUBLAS_DEFAULT_MATH, CUBLAS_TF32_TENSOR_OP_MATH}) {
    check_real_routines({.math = math});
    check_complex_routines({.math = math});
  }
}

TEST_CASE("double scalars on the GPU are served, and complex ones passed on") {
  check_real_routines({.scalars = CUBLAS_POINTER_MODE_DEVICE});
  check_complex_routines({.scalars = CUBLAS_POINTER_MODE_DEVICE, .is_served = false});
}

TEST_CASE("doubles in a pedantic mode go on with their own arguments") {
  const Modes modes{.is_served = false};
  CHECK_EX(double, CUBLAS_COMPUTE_64F_PEDANTIC);
  check_real_routines({.math = CUBLAS_PEDANTIC_MATH, .is_served = false});
  check_complex_routines({.math = CUBLAS_PEDANTIC_MATH, .is_served = false});
}

TEST_CASE("cublasLtMatmul of doubles takes a bias, ReLU and D apart from C, but not GELU") {
  for (const auto epilogue : {CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU_BIAS}) {
    const DoubleProduct<double> x;
    const OnGpu<double> d(x.draw(kBatch * kM * kN, 77));
    const OnGpu<double> bias(x.draw(kM, 99));
    cublasLtHandle_t handle = nullptr;
    cublasLtMatmulDesc_t matmul = nullptr;
    REQUIRE(cublasLtCreate(&handle) == CUBLAS_STATUS_SUCCESS);
    cublasLtMatmulDescCreate(&matmul, CUBLAS_COMPUTE_64F, CUDA_R_64F);
    const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
      // NOLINTNEXTLINE(bugprone-sizeof-expression): the bias is a pointer
      cublasLtMatmulDescSetAttribute(matmul, attribute, static_cast<void*>(&value), sizeof value);
    };
    set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE, epilogue);
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data());
    std::array<cublasLtMatrixLayout_t, 3> layouts{};
    cublasLtMatrixLayoutCreate(&layouts[0], CUDA_R_64F, kM, kK, kM);
    cublasLtMatrixLayoutCreate(&layouts[1], CUDA_R_64F, kN, kK, kN);
    cublasLtMatrixLayoutCreate(&layouts[2], CUDA_R_64F, kM, kN, kM);
    const cublasStatus_t status =
        call("cublasLtMatmul", cublasLtMatmul, handle, matmul, &x.scalars.values[0], x.a.data(),
             layouts[0], x.b.data(), layouts[1], &x.scalars.values[1], x.c.data(), layouts[2],
             d.data(), layouts[2], nullptr, nullptr, 0, nullptr);
    if (epilogue == CUBLASLT_EPILOGUE_GELU_BIAS) {
      CHECK(!was_served());
    } else {
      x.check(status, d, 1, [&](std::complex<double> value, int row) {
        return std::complex(std::max(value.real() + bias.values[row], 0.0));
      });
    }
    for (cublasLtMatrixLayout_t layout : layouts) cublasLtMatrixLayoutDestroy(layout);
    cublasLtMatmulDescDestroy(matmul);
    cublasLtDestroy(handle);
  }
}

}  // namespace
}  // namespace fastgemm::testing
