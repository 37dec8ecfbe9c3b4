// Makes calls through cuBLAS's names, and tells who served them. The same cases run over the
// emulator with a stand-in cuBLAS, and on a GPU with the real one.
#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>
#include <doctest/doctest.h>

#include <cstring>

#include "cublas/stand_in.h"
#include "support/fused_product.h"

extern "C" [[gnu::weak]] const StandInCall* stand_in_last_call();
extern "C" [[gnu::weak]] int stand_in_call_back(void* function, const long* arguments);

namespace fastgemm::testing {

inline bool has_stand_in() { return stand_in_last_call != nullptr; }
inline bool was_served() { return std::strcmp(fastgemm_last_kernel(), "cublas") != 0; }

// The stand-in must get each call that is not served, once and with its original arguments.
template <class... Parameters>
cublasStatus_t call(const char* name, cublasStatus_t (*function)(Parameters...),
                    std::type_identity_t<Parameters>... arguments) {
  INFO(std::string(name));
  const long calls_before = has_stand_in() ? stand_in_last_call()->count : 0;
  const cublasStatus_t status = function(arguments...);
  if (!has_stand_in()) return status;
  const StandInCall& last = *stand_in_last_call();
  CHECK(last.count - calls_before == (was_served() ? 0 : 1));
  if (was_served()) return status;
  CHECK(std::string(last.name) == name);
  const long* given = last.arguments;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): pointers are compared as such
  CHECK(
      ((std::memcmp(given++, static_cast<const void*>(&arguments), sizeof arguments) == 0) && ...));
  return status;
}

inline cudaDataType data_type_of(fastgemm_type type) {
  return std::array{CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF}.at(static_cast<std::size_t>(type));
}

inline cublasOperation_t operation_of(int transpose) {
  return transposes(transpose) ? CUBLAS_OP_T : CUBLAS_OP_N;
}

// One product of small integers, which every library computes exactly.
class CublasProduct {
 public:
  CublasProduct(const Case& test, Element input, const FusedCase& fused)
      : plain_(widened(test), input),
        fused_(test, plain_.call(), plain_.run({nullptr, input, Math::fp32, true}).values, fused) {}

  fastgemm_product arguments() const { return fused_.call(); }
  const void* upload(const void* value, std::size_t bytes) { return fused_.upload(value, bytes); }

  void check_served(cublasStatus_t status) const {
    CHECK(status == CUBLAS_STATUS_SUCCESS);
    CHECK(was_served());
    CHECK(fused_.count_wrong() == 0);
  }
  void check_passed_on(cublasStatus_t status) const {
    CHECK(!was_served());
    const bool has_run = !has_stand_in() && status == CUBLAS_STATUS_SUCCESS;
    CHECK((has_run ? fused_.count_wrong() == 0 : fused_.result_is_untouched()));
  }
  void check_refused(cublasStatus_t status) const {
    CHECK((has_stand_in() || status != CUBLAS_STATUS_SUCCESS));
    check_passed_on(status);
  }

 private:
  static Case widened(Case test) {
    test.wide_result = true;
    return test;
  }

  Product plain_;
  FusedProduct fused_;
};

}  // namespace fastgemm::testing
