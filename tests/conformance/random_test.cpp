// Seeded random calls. FASTGEMM_TEST_CALLS asks for more of them; a failure prints its seed, and
// FASTGEMM_TEST_SEED starts from there.
#include <doctest/doctest.h>

#include <cstdlib>
#include <random>

#include "support/checks.h"

namespace fastgemm::testing {
namespace {

std::uint64_t setting(const char* name, std::uint64_t otherwise) {
  const char* const text = std::getenv(name);
  return text != nullptr ? std::stoull(text) : otherwise;
}

Case random_case(std::uint64_t seed) {
  std::mt19937_64 random(seed);
  const auto up_to = [&](int most) {
    return static_cast<int>(random() % static_cast<unsigned>(most + 1));
  };
  const int longest = backend().speed == Speed::emulated ? 70 : 300;
  const auto size = [&](int most) { return 1 + up_to(up_to(2) == 0 ? 16 : most); };
  const auto scalar = [&] {
    return std::array{0.0F, 1.0F, 1.0F, -2.0F, 0.5F}[static_cast<std::size_t>(up_to(4))];
  };
  const auto storage = [&] {
    return Storage{up_to(1) * up_to(9), up_to(1) == 0, up_to(3) == 0 ? up_to(7) : 0};
  };
  const Case test{.m = size(longest),
                  .n = size(longest),
                  .k = size(300),
                  .batch = up_to(4) == 0 ? 2 + up_to(2) : 1,
                  .shares_b = up_to(1) == 0,
                  .alpha = scalar(),
                  .beta = up_to(1) == 0 ? 0 : scalar(),
                  .wide_result = up_to(3) == 0,
                  .data = up_to(1) == 0 ? Data::digits : Data::normal,
                  .seed = seed,
                  .inputs = storage(),
                  .result = storage(),
                  .split_k = up_to(1) * up_to(5)};
  return test.in_layout(up_to(7));
}

TEST_CASE("random calls are right" * doctest::test_suite("random")) {
  const std::uint64_t calls =
      setting("FASTGEMM_TEST_CALLS", backend().speed == Speed::emulated ? 200 : 2000);
  const std::uint64_t first = setting("FASTGEMM_TEST_SEED", 1);
  for (std::uint64_t seed = first; seed <= first + calls / backend().routes.size(); ++seed) {
    INFO("repeat with FASTGEMM_TEST_SEED=", seed, " FASTGEMM_TEST_CALLS=1");
    const Case test = random_case(seed);
    test.data == Data::digits ? check_exact(test) : check_bounded(test);
  }
}

}  // namespace
}  // namespace fastgemm::testing
