// The process around a call. These run on the fake device, and on a real GPU.
#include <doctest/doctest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <cstring>

#include "runtime/exact_product.h"
#include "runtime/threads.h"

namespace fastgemm::testing {
namespace {

bool is_right_on(bool gpu, const Recipe& recipe) {
  const ExactProduct product(recipe);
  return product.call() == FASTGEMM_SUCCESS && product.is_right() &&
         (std::strcmp(fastgemm_last_kernel(), "host") != 0) == gpu;
}

TEST_CASE("64 threads call at once") {
  const Calls calls = call_from_64_threads(seconds_wanted(0), [](int i) {
    const auto type = static_cast<Element>(i % 3);
    return is_right_on(true, {.m = 30 + i,
                              .n = 70,
                              .k = 20,
                              .batch = 1 + i % 2,
                              .input = type,
                              .output = type}) &&
           is_right_on(true, {.m = 40 + i, .n = 40 + i, .k = 9, .triangle = Triangle::upper});
  });
  CHECK(calls.wrong == 0);
}

// The child starts a thread, which ThreadSanitizer does not allow after a fork.
#ifdef __SANITIZE_THREAD__
constexpr bool kChildMayStartThreads = false;
#else
constexpr bool kChildMayStartThreads = true;
#endif

TEST_CASE("the child of a fork gets right results, though it cannot use its parent's context" *
          doctest::skip(!kChildMayStartThreads)) {
  REQUIRE(is_right_on(true, {90, 70, 20}));
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    const ExactProduct product({90, 70, 20});
    _exit(product.call() == FASTGEMM_SUCCESS && product.is_right() ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(is_right_on(true, {90, 70, 20}));
}

TEST_CASE("a staged call leaves errno and the flags alone") {
  const ExactProduct product({90, 70, 20});
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  const fastgemm_status status = product.call();
  const int error = errno;
  const int raised = std::fetestexcept(FE_INVALID | FE_OVERFLOW | FE_DIVBYZERO);
  CHECK(status == FASTGEMM_SUCCESS);
  CHECK(product.is_right());
  CHECK(error == EDOM);
  CHECK(raised == 0);
}

// Made before main, so it is destroyed after all that the library and CUDA set up later.
const struct CallAtExit {
  ~CallAtExit() {
    const ExactProduct product({90, 70, 20});
    if (product.call() != FASTGEMM_SUCCESS || !product.is_right()) _exit(1);
  }
} call_at_exit;

}  // namespace
}  // namespace fastgemm::testing
