// A context that holds a sticky error is of no more use, so this runs in a process of its own.
#include <doctest/doctest.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <string>

#include "runtime/on_gpu.h"

namespace fastgemm::testing {
namespace {

void spoil_the_context() {
  constexpr const char* kTrap =
      ".version 7.0\n.target sm_75\n.address_size 64\n.visible .entry spoil() { trap; }\n";
  cudaLibrary_t library = nullptr;
  cudaKernel_t kernel = nullptr;
  REQUIRE(cudaLibraryLoadData(&library, kTrap, nullptr, nullptr, 0, nullptr, nullptr, 0) ==
          cudaSuccess);
  REQUIRE(cudaLibraryGetKernel(&kernel, library, "spoil") == cudaSuccess);
  REQUIRE(cudaLaunchKernel(kernel, 1, 1, nullptr, 0, nullptr) == cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() != cudaSuccess);
  REQUIRE(cudaDeviceSynchronize() != cudaSuccess);
}

void check_after_sticky_error(bool used_before) {
  ExactProduct on_host({90, 70, 20});
  ExactProduct mixed({90, 70, 20});
  ExactProduct resident({90, 70, 20});
  const OnGpu mixed_a(mixed, {ExactProduct::kA});
  const OnGpu all(resident, {ExactProduct::kA, ExactProduct::kB, ExactProduct::kC});
  if (used_before) {
    REQUIRE(on_host.call() == FASTGEMM_SUCCESS);
    REQUIRE(std::string(fastgemm_last_kernel()) != "host");
    REQUIRE(resident.call() == FASTGEMM_SUCCESS);
    on_host.restore();
  }
  spoil_the_context();

  CHECK(on_host.call() == FASTGEMM_SUCCESS);
  CHECK(std::string(fastgemm_last_kernel()) == "host");
  CHECK(on_host.is_right());
  CHECK(mixed.call() == FASTGEMM_DEVICE_ERROR);
  CHECK(mixed.is_untouched());
  CHECK(resident.call() == FASTGEMM_DEVICE_ERROR);
  MESSAGE(std::string(fastgemm_last_error()));
}

TEST_CASE("child: spoiled after use" * doctest::skip()) { check_after_sticky_error(true); }
TEST_CASE("child: spoiled before use" * doctest::skip()) { check_after_sticky_error(false); }

TEST_CASE("after a sticky error, host calls go to the CPU and device calls fail") {
  for (const char* when : {"after", "before"}) {
    std::string words[] = {"/proc/self/exe", "--no-skip",
                           std::string("--test-case=child: spoiled ") + when + " use"};
    char* const arguments[] = {words[0].data(), words[1].data(), words[2].data(), nullptr};
    pid_t child = 0;
    REQUIRE(posix_spawn(&child, arguments[0], nullptr, nullptr, arguments, environ) == 0);
    int status = -1;
    waitpid(child, &status, 0);
    CHECK(status == 0);
  }
}

}  // namespace
}  // namespace fastgemm::testing
