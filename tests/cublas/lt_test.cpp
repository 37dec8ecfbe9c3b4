// cublasLtMatmul, with FASTGEMM_CUBLAS=always. Its descriptors are always the real library's.
#include "cublas/calls.h"

namespace fastgemm::testing {
namespace {

class Matmul {
 public:
  explicit Matmul(const fastgemm_product& product) : x(product) {
    REQUIRE(cublasLtCreate(&handle_) == CUBLAS_STATUS_SUCCESS);
    REQUIRE(cublasLtMatmulDescCreate(&matmul_, CUBLAS_COMPUTE_32F, CUDA_R_32F) ==
            CUBLAS_STATUS_SUCCESS);
    set(CUBLASLT_MATMUL_DESC_TRANSA, operation_of(x.transa));
    set(CUBLASLT_MATMUL_DESC_TRANSB, operation_of(x.transb));
    if (x.c == nullptr) x.c = x.d, x.ldc = x.ldd, x.stride_c = x.stride_d;
    layouts = {layout(x.input, x.transa, x.m, x.k, x.lda, x.stride_a),
               layout(x.input, x.transb, x.k, x.n, x.ldb, x.stride_b),
               layout(x.output, FASTGEMM_NO_TRANS, x.m, x.n, x.ldc, x.stride_c),
               layout(x.output, FASTGEMM_NO_TRANS, x.m, x.n, x.ldd, x.stride_d)};
    if (x.bias != nullptr) {
      set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, x.bias);
      set(CUBLASLT_MATMUL_DESC_BIAS_BATCH_STRIDE, x.stride_bias);
    }
    const std::array alone{CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU,
                           CUBLASLT_EPILOGUE_GELU};
    const std::array with_bias{CUBLASLT_EPILOGUE_BIAS, CUBLASLT_EPILOGUE_RELU_BIAS,
                               CUBLASLT_EPILOGUE_GELU_BIAS};
    set(CUBLASLT_MATMUL_DESC_EPILOGUE,
        (x.bias != nullptr ? with_bias : alone).at(static_cast<std::size_t>(x.activation)));
  }
  Matmul(const Matmul&) = delete;
  Matmul& operator=(const Matmul&) = delete;
  ~Matmul() {
    for (cublasLtMatrixLayout_t each : layouts) cublasLtMatrixLayoutDestroy(each);
    cublasLtMatmulDescDestroy(matmul_);
    cublasLtDestroy(handle_);
  }

  template <class Value>
  void set(cublasLtMatmulDescAttributes_t attribute, Value value) {
    // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers
    REQUIRE(cublasLtMatmulDescSetAttribute(matmul_, attribute, static_cast<void*>(&value),
                                           sizeof value) == CUBLAS_STATUS_SUCCESS);
  }
  template <class Value>
  static void set(cublasLtMatrixLayout_t of, cublasLtMatrixLayoutAttribute_t attribute,
                  Value value) {
    REQUIRE(cublasLtMatrixLayoutSetAttribute(of, attribute, &value, sizeof value) ==
            CUBLAS_STATUS_SUCCESS);
  }

  cublasStatus_t run(const cublasLtMatmulAlgo_t* algorithm = nullptr,
                     std::size_t workspace_bytes = 0) {
    const auto workspace = backend().allocate(workspace_bytes + 1, false);
    return call("cublasLtMatmul", cublasLtMatmul, handle_, matmul_, x.alpha, x.a, layouts[0], x.b,
                layouts[1], x.beta, x.c, layouts[2], x.d, layouts[3], algorithm, workspace->data(),
                workspace_bytes, nullptr);
  }

  template <class Value>
  cublasLtMatmulAlgo_t algorithm_with(cublasLtMatmulPreferenceAttributes_t attribute, Value value) {
    cublasLtMatmulPreference_t preference = nullptr;
    REQUIRE(cublasLtMatmulPreferenceCreate(&preference) == CUBLAS_STATUS_SUCCESS);
    cublasLtMatmulPreferenceSetAttribute(preference, attribute, &value, sizeof value);
    cublasLtMatmulHeuristicResult_t result{};
    int count = 0;
    cublasLtMatmulAlgoGetHeuristic(handle_, matmul_, layouts[0], layouts[1], layouts[2], layouts[3],
                                   preference, 1, &result, &count);
    cublasLtMatmulPreferenceDestroy(preference);
    REQUIRE(count == 1);
    return result.algo;
  }

  fastgemm_product x;
  std::array<cublasLtMatrixLayout_t, 4> layouts{};

 private:
  cublasLtMatrixLayout_t layout(fastgemm_type type, int transpose, std::int64_t rows,
                                std::int64_t cols, std::int64_t ld, std::int64_t stride) const {
    if (transposes(transpose)) std::swap(rows, cols);
    cublasLtMatrixLayout_t made = nullptr;
    cublasLtMatrixLayoutCreate(&made, data_type_of(type), static_cast<std::uint64_t>(rows),
                               static_cast<std::uint64_t>(cols), ld);
    set(made, CUBLASLT_MATRIX_LAYOUT_ORDER,
        x.layout == FASTGEMM_ROW_MAJOR ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
    set(made, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int>(x.batch));
    set(made, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stride);
    return made;
  }

  cublasLtHandle_t handle_ = nullptr;
  cublasLtMatmulDesc_t matmul_ = nullptr;
};

constexpr Storage kAligned{.aligned = true};
const Case kSmall{.m = 40, .n = 24, .k = 16, .batch = 2, .inputs = kAligned, .result = kAligned};
constexpr std::size_t kTiny = 1024;

// With a tiny workspace cuBLASLt gets the same call, which shows that both read it alike.
TEST_CASE("each epilogue is served, and means what it does to cuBLASLt") {
  int turn = 0;
  for (const Element input : {Element::f32, Element::f16, Element::bf16}) {
    for (const int activation : {FASTGEMM_NO_ACTIVATION, FASTGEMM_RELU, FASTGEMM_GELU}) {
      for (const std::optional<int> axis :
           {std::optional<int>(), std::optional<int>(FASTGEMM_BIAS_PER_ROW)}) {
        ++turn;
        const FusedCase fused{.alpha = 0.125,
                              .beta = turn % 3 == 0 ? 0.0F : 0.5F,
                              .c_is_apart = turn % 4 < 2,
                              .bias_axis = axis,
                              .activation = activation,
                              .scalars_on_gpu = turn % 5 < 2};
        INFO(to_string(fused));
        for (const std::size_t workspace : {std::size_t{0}, std::size_t{1} << 20, kTiny}) {
          // cuBLASLt's own tanh is coarser than the tests allow.
          if (workspace == kTiny && activation == FASTGEMM_GELU) continue;
          const CublasProduct product(kSmall.in_layout(turn % 4), input, fused);
          Matmul matmul(product.arguments());
          if (fused.scalars_on_gpu)
            matmul.set(CUBLASLT_MATMUL_DESC_POINTER_MODE, CUBLASLT_POINTER_MODE_DEVICE);
          const cublasStatus_t status = matmul.run(nullptr, workspace);
          workspace == kTiny ? product.check_passed_on(status) : product.check_served(status);
        }
      }
    }
  }
}

TEST_CASE("matrices may be in either order") {
  for (int layout = 0; layout < 8; ++layout) {
    const CublasProduct product(kSmall.in_layout(layout), Element::f32,
                                {.beta = 1, .c_is_apart = true});
    Matmul matmul(product.arguments());
    if (layout % 4 == 1) {  // A's transpose, told as A itself in the other order
      matmul.set(CUBLASLT_MATMUL_DESC_TRANSA, CUBLAS_OP_N);
      Matmul::set(matmul.layouts[0], CUBLASLT_MATRIX_LAYOUT_ORDER,
                  layout < 4 ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL);
      Matmul::set(matmul.layouts[0], CUBLASLT_MATRIX_LAYOUT_ROWS, kSmall.m);
      Matmul::set(matmul.layouts[0], CUBLASLT_MATRIX_LAYOUT_COLS, kSmall.k);
    }
    product.check_served(matmul.run());
  }
}

template <class Change>
void check_passed_on_after(const Change& change) {
  const CublasProduct product(kSmall, Element::f32, {});
  Matmul matmul(product.arguments());
  change(matmul);
  product.check_passed_on(matmul.run());
}

TEST_CASE("an attribute that fastgemm lacks is cuBLASLt's") {
  const auto setting = [](cublasLtMatmulDescAttributes_t attribute, auto value) {
    INFO("attribute ", static_cast<int>(attribute));
    check_passed_on_after([&](Matmul& matmul) { matmul.set(attribute, value); });
  };
  setting(CUBLASLT_MATMUL_DESC_SM_COUNT_TARGET, 8);
  setting(CUBLASLT_MATMUL_DESC_COMPUTE_TYPE, CUBLAS_COMPUTE_32F_PEDANTIC);
  setting(CUBLASLT_MATMUL_DESC_SCALE_TYPE, CUDA_R_64F);
  setting(CUBLASLT_MATMUL_DESC_TRANSC, CUBLAS_OP_T);
  setting(CUBLASLT_MATMUL_DESC_FAST_ACCUM, std::int8_t{1});
  setting(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, std::int64_t{128});
  setting(CUBLASLT_MATMUL_DESC_EPILOGUE, 1 << 20);
  check_passed_on_after([](Matmul& matmul) {
    Matmul::set(matmul.layouts[1], CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, std::int64_t{4096});
  });
}

TEST_CASE("an algorithm that was chosen against split-k or tensor cores is cuBLASLt's") {
  // cuBLASLt may choose one algorithm under all preferences, so each has a type of its own.
  const auto check_with = [](Element input, auto attribute, auto value, bool is_served) {
    const CublasProduct product(kSmall, input, {});
    const cublasLtMatmulAlgo_t kept = Matmul(product.arguments()).algorithm_with(attribute, value);
    const cublasStatus_t status = Matmul(product.arguments()).run(&kept);
    is_served ? product.check_served(status) : product.check_passed_on(status);
  };
  constexpr auto kSchemes = CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK;
  check_with(Element::f16, kSchemes, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE}, true);
  check_with(Element::bf16, kSchemes, std::uint32_t{CUBLASLT_REDUCTION_SCHEME_NONE}, false);
  check_with(Element::f32, CUBLASLT_MATMUL_PREF_IMPL_MASK,
             std::uint64_t{~CUBLASLT_NUMERICAL_IMPL_FLAGS_TENSOR_OP_MASK}, false);
}

TEST_CASE("an invalid matmul gets cuBLASLt's own error") {
  check_passed_on_after([](Matmul& matmul) {
    Matmul::set(matmul.layouts[1], CUBLASLT_MATRIX_LAYOUT_ROWS, kSmall.k - 1);
  });
  check_passed_on_after([](Matmul& matmul) {
    Matmul::set(matmul.layouts[2], CUBLASLT_MATRIX_LAYOUT_COLS, kSmall.n - 1);
  });
  check_passed_on_after([](Matmul& matmul) {
    Matmul::set(matmul.layouts[0], CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, 3);
  });

  const CublasProduct product(kSmall, Element::f32, {});
  const cublasLtMatmulAlgo_t never_initialised{};
  product.check_refused(Matmul(product.arguments()).run(&never_initialised));
}

}  // namespace
}  // namespace fastgemm::testing
