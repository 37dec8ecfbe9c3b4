// Routines on host memory, through staging and the fake device.
#include <doctest/doctest.h>

#include <cfenv>
#include <cstring>
#include <fastgemm/fastgemm.hpp>

#include "core/unaligned.h"
#include "diagnostics/compare/reference.h"
#include "runtime/caller_blas.h"
#include "runtime/fake_device.h"
#include "staging/pipeline.h"
#include "support/exact_routine.h"

namespace fastgemm::testing {
namespace {

bool ran_on_host() { return std::strcmp(fastgemm_last_kernel(), "host") == 0; }

Problem problem_of(ExactRoutine& routine) {
  Call call = routine.call();
  if (has_diag(call.signature)) {
    call.b = call.c;
    call.ldb = call.ldc;
    call.beta = 0;
  }
  as_product(call);
  return describe(call);
}

// Not even the smallest blocks of a complex product fit, once it has several.
std::int64_t largest_side(const Routine& routine, std::int64_t wanted) {
  return is_complex(static_cast<Element>(routine.input)) && !has_side(routine.signature) ? 24
                                                                                         : wanted;
}

struct HealthyGpu {
  HealthyGpu() { gpu.controls = {}; }
  ~HealthyGpu() { gpu.controls = {}; }

  FakeDevice& gpu = the_gpu();
  std::mt19937 random{1};
};

// The fake GPU has 48 KiB for them, so the larger ones go in blocks.
TEST_CASE_FIXTURE(HealthyGpu, "routines run on the GPU from any memory, even if they do not fit") {
  const std::int64_t misuses = gpu.counts.misuses;
  for (const Routine& routine : other_routines()) {
    for (unsigned on_gpu = 0; on_gpu < 8; ++on_gpu) {
      ExactRoutine exact(
          random_call(random, routine, 10, on_gpu % 3 == 0 ? largest_side(routine, 130) : 20));
      INFO(exact.description(), " ", on_gpu);
      for (const auto matrix : {ExactRoutine::kA, ExactRoutine::kB, ExactRoutine::kC}) {
        if ((on_gpu >> matrix & 1) != 0)
          gpu.declare(exact.storage(matrix).data(), exact.storage(matrix).size(),
                      FakeDevice::Kind::device);
      }
      CHECK(exact.run() == FASTGEMM_SUCCESS);
      gpu.synchronize(nullptr);
      CHECK(exact.is_right());
      CHECK_FALSE(ran_on_host());
      for (const auto matrix : {ExactRoutine::kA, ExactRoutine::kB, ExactRoutine::kC})
        gpu.forget(exact.storage(matrix).data());
    }
  }
  CHECK(gpu.counts.misuses == misuses);
}

TEST_CASE("each matrix of a routine crosses the link once") {
  std::mt19937 random(2);
  for (const Routine& routine : other_routines()) {
    FakeDevice device;
    StagingBuffers buffers(device, {});
    Call call = random_call(random, routine, 64, 64);
    call.beta = 1;
    ExactRoutine exact(call);
    const Problem problem = problem_of(exact);
    StagedCall(problem, {true, true, true}).run(buffers, {});
    const std::size_t bytes =
        std::size_t{64} * 64 * static_cast<std::size_t>(size_of(problem.c.type));
    INFO(exact.description());
    CHECK(exact.is_right());
    CHECK(device.counts.bytes_up ==
          (has_no_b(call.signature) || has_diag(call.signature) ? 2 : 3) * bytes);
    CHECK(device.counts.bytes_down == bytes);
  }
}

TEST_CASE_FIXTURE(HealthyGpu, "whichever device operation fails, a routine's result is right") {
  constexpr int kSweepStep = 5;
  for (const Routine& routine : other_routines()) {
    const int rounds = has_diag(routine.signature) && routine.input == FASTGEMM_F64 ? 16 : 1;
    for (int round = 0; round < rounds; ++round) {
      ExactRoutine exact(
          random_call(random, routine, largest_side(routine, 36), largest_side(routine, 52)));
      INFO(exact.description());
      int failing = round % kSweepStep;
      for (bool failed = true; failed; failing += kSweepStep) {
        CAPTURE(failing);
        exact.restore();
        gpu.counts.operations = gpu.counts.failures = 0;
        gpu.controls = {.eager_streams = static_cast<unsigned>(failing % 8),
                        .fail_at = failing,
                        .sticky = failing % 2 == 1};
        REQUIRE(exact.run() == FASTGEMM_SUCCESS);
        failed = gpu.counts.failures != 0;
        REQUIRE(exact.is_right());
      }
      CHECK(failing > 20);
    }
  }
}

TEST_CASE("a comparison passes a routine's right result, and finds one wrong element") {
  std::mt19937 random(3);
  for (const Routine& routine : other_routines()) {
    for (const double error : {1e-15, 0.5}) {
      Call call = random_call(random, routine, 12, 20);
      ExactRoutine exact(call);
      INFO(exact.description());
      const Problem problem = problem_of(exact);
      Reference reference(problem, native_caller_blas().host_blas());
      reference.compute();
      REQUIRE(exact.run(FASTGEMM_DEVICE_CPU) == FASTGEMM_SUCCESS);
      void* const result = problem.part({0, 6, 6}, {1, 1, 1}).c.data;
      with_type(part_of(problem.c.type), [&]<class T>(T /*type*/) {
        store_element(
            result, 0,
            Scalar(load_scalar(result, part_of(problem.c.type)).re + error).as<SumOf<T>>());
      });
      CHECK((reference.difference().worst <= 1) == (error < 0.1));
    }
  }
}

template <class T>
int flags_of_square(T usual, T special) {
  constexpr int kSide = 70;
  std::vector<T> a(kSide * kSide, usual);
  std::vector<T> c(a.size());
  a[kSide * kSide - 1] = special;
  std::feclearexcept(FE_ALL_EXCEPT);
  const fastgemm_status status =
      gemm(FASTGEMM_ROW_MAJOR, FASTGEMM_NO_TRANS, FASTGEMM_NO_TRANS, kSide, kSide, kSide, 1,
           a.data(), kSide, a.data(), kSide, 0, c.data(), kSide);
  const int flags = std::fetestexcept(FE_OVERFLOW | FE_INVALID);
  CHECK(status == FASTGEMM_SUCCESS);
  CHECK_FALSE(ran_on_host());
  return flags;
}

TEST_CASE_TEMPLATE("a product on the GPU raises the flags that a BLAS would", T, float, double) {
  using Limits = std::numeric_limits<T>;
  CHECK(flags_of_square<T>(1, 2) == 0);
  CHECK(flags_of_square<T>(1, Limits::max() / 4) == FE_OVERFLOW);
  CHECK(flags_of_square<T>(0, Limits::infinity()) == FE_INVALID);
  CHECK(flags_of_square<T>(1, Limits::infinity()) == 0);
  CHECK(flags_of_square<T>(1, Limits::quiet_NaN()) == 0);
}

}  // namespace
}  // namespace fastgemm::testing
