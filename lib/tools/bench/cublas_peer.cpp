#include "tools/bench/cublas_peer.h"

#include <dlfcn.h>

#include "core/error.h"

namespace fastgemm::bench {
namespace {

// From library_types.h and cublas_api.h.
constexpr int kTypeF32 = 0;
constexpr int kTypeF64 = 1;
constexpr int kTypeF16 = 2;
constexpr int kTypeC32 = 4;
constexpr int kTypeC64 = 5;
constexpr int kTypeBf16 = 14;
constexpr int kComputeF32 = 68;
constexpr int kComputeF64 = 70;
constexpr int kComputeTf32 = 77;
constexpr int kDefaultAlgorithm = -1;
constexpr int kStatusAllocationFailed = 3;

int data_type_of(Element type) {
  switch (type) {
    case Element::f32:
      return kTypeF32;
    case Element::f16:
      return kTypeF16;
    case Element::bf16:
      return kTypeBf16;
    case Element::f64:
      return kTypeF64;
    case Element::c32:
      return kTypeC32;
    case Element::c64:
      return kTypeC64;
  }
  __builtin_unreachable();
}

int operation(bool transposed) { return transposed ? 1 : 0; }

int as_int(std::int64_t size) { return static_cast<int>(size); }

}  // namespace

std::unique_ptr<CublasPeer> CublasPeer::load() {
  for (const char* folder : {"", "/usr/local/cuda/lib64/"}) {
    for (const char* name : {"libcublas.so.13", "libcublas.so.12", "libcublas.so"}) {
      void* const library = dlopen((std::string(folder) + name).c_str(), RTLD_NOW | RTLD_LOCAL);
      auto peer = std::make_unique<CublasPeer>();
      if (library != nullptr && peer->start(library)) return peer;
    }
  }
  return nullptr;
}

bool CublasPeer::start(void* library) {
  const auto find = [&]<class Function>(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(library, name));
    return function != nullptr;
  };
  void* handle = nullptr;
  const bool started =
      find("cublasCreate_v2", functions_.create) && find("cublasDestroy_v2", functions_.destroy) &&
      find("cublasGetVersion_v2", functions_.version) &&
      find("cublasGetStatusString", functions_.status_string) &&
      find("cublasSgemm_v2", functions_.sgemm) && find("cublasGemmEx", functions_.gemm) &&
      find("cublasGemmStridedBatchedEx", functions_.gemm_batched) &&
      functions_.create(&handle) == 0;
  if (started) handle_ = handle;
  library_ = library;
  return started;
}

void CublasPeer::run_routine(std::string_view name, const Call& x) const {
  const std::string stem =
      x.signature == Signature::GEMMT ? "syrkx" : std::string(name.substr(1)) + "_v2";
  void* const function = dlsym(
      library_, ("cublas" + std::string(1, static_cast<char>(name[0] - 'a' + 'A')) + stem).c_str());
  if (function == nullptr) throw std::runtime_error("it has no " + std::string(name));
  const auto call = [&]<class... Arguments>(Arguments... arguments) {
    check(reinterpret_cast<int (*)(void*, Arguments...)>(function)(handle_, arguments...));
  };
  constexpr int kLowerOrNonUnit = 0;
  const int side = x.side - FASTGEMM_LEFT;
  const int trans = x.transa - FASTGEMM_NO_TRANS;
  const auto [m, n, k, lda, ldb, ldc] = std::array{as_int(x.m),   as_int(x.n),   as_int(x.k),
                                                   as_int(x.lda), as_int(x.ldb), as_int(x.ldc)};
  with_type(static_cast<Element>(x.input), [&]<class T>(T /*type*/) {
    const auto one = Scalar(1).as<SumOf<T>>();
    const SumOf<T> zero{};
    if (x.signature == Signature::TRSM)
      return call(side, kLowerOrNonUnit, trans, kLowerOrNonUnit, m, n, &one, x.a, lda, x.c, ldc);
    if (x.signature == Signature::TRMM)
      return call(side, kLowerOrNonUnit, trans, kLowerOrNonUnit, m, n, &one, x.a, lda, x.c, ldc,
                  x.c, ldc);
    if (has_side(x.signature))
      return call(side, kLowerOrNonUnit, m, n, &one, x.a, lda, x.b, ldb, &zero, x.c, ldc);
    if (has_no_b(x.signature))
      return call(kLowerOrNonUnit, trans, n, k, &one, x.a, lda, &zero, x.c, ldc);
    call(kLowerOrNonUnit, trans, n, k, &one, x.a, lda, x.b, ldb, &zero, x.c, ldc);
  });
}

CublasPeer::~CublasPeer() {
  if (handle_ != nullptr) functions_.destroy(handle_);
}

void CublasPeer::check(int status) const {
  if (status == 0) return;
  throw Error(status == kStatusAllocationFailed ? FASTGEMM_OUT_OF_MEMORY : FASTGEMM_DEVICE_ERROR,
              std::string("cuBLAS failed: ") + functions_.status_string(status));
}

std::string CublasPeer::version() const {
  int number = 0;
  check(functions_.version(handle_, &number));
  return std::to_string(number / 10000) + "." + std::to_string(number / 100 % 100) + "." +
         std::to_string(number % 100);
}

template <class Sum>
void CublasPeer::multiply_as(const Shape& shape, int type, int compute, const void* a,
                             const void* b, void* c) const {
  const auto alpha = Scalar(shape.alpha()).as<Sum>();
  const auto beta = Scalar(shape.beta()).as<Sum>();
  const int m = as_int(shape.m);
  if (shape.batch == 1) {
    check(functions_.gemm(handle_, operation(shape.transa), operation(shape.transb), m,
                          as_int(shape.n), as_int(shape.k), &alpha, a, type, as_int(shape.lda()), b,
                          type, as_int(shape.ldb()), &beta, c, type, m, compute,
                          kDefaultAlgorithm));
  } else {
    check(functions_.gemm_batched(
        handle_, operation(shape.transa), operation(shape.transb), m, as_int(shape.n),
        as_int(shape.k), &alpha, a, type, as_int(shape.lda()), shape.m * shape.k, b, type,
        as_int(shape.ldb()), shape.n * shape.k, &beta, c, type, m, shape.m * shape.n,
        as_int(shape.batch), compute, kDefaultAlgorithm));
  }
}

void CublasPeer::multiply(const Shape& shape, Element type, Math math, const void* a, const void* b,
                          void* c) const {
  if (type != Element::f32) {
    with_type(type, [&]<class T>(T /*type*/) {
      multiply_as<SumOf<T>>(shape, data_type_of(type),
                            part_of(type) == Element::f64 ? kComputeF64 : kComputeF32, a, b, c);
    });
  } else if (math == Math::tf32 || shape.batch > 1) {
    multiply_as<float>(shape, kTypeF32, math == Math::tf32 ? kComputeTf32 : kComputeF32, a, b, c);
  } else {
    const auto alpha = static_cast<float>(shape.alpha());
    const auto beta = static_cast<float>(shape.beta());
    check(functions_.sgemm(handle_, operation(shape.transa), operation(shape.transb),
                           as_int(shape.m), as_int(shape.n), as_int(shape.k), &alpha, a,
                           as_int(shape.lda()), b, as_int(shape.ldb()), &beta, c, as_int(shape.m)));
  }
}

void CublasPeer::multiply_fp64(const Shape& shape, const double* a, const double* b,
                               double* c) const {
  multiply_as<double>(shape, kTypeF64, kComputeF64, a, b, c);
}

}  // namespace fastgemm::bench
