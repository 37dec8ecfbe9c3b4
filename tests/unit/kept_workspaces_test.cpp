#include "cuda/kept_workspaces.h"

#include <doctest/doctest.h>

namespace fastgemm {
namespace {

using Owner = KeptWorkspaces::Owner;

// Returns whether the last offer was taken. The block is then idle.
bool offer_often(KeptWorkspaces& kept, Owner owner, void* memory, std::size_t bytes,
                 int calls = KeptWorkspaces::kCallsBeforeKeeping) {
  bool is_kept = false;
  for (int call = 0; call < calls && !is_kept; ++call) {
    kept.offer(owner, memory, bytes);
    is_kept = kept.give_back(memory);
  }
  return is_kept;
}

TEST_CASE("a stream keeps a workspace only after several calls") {
  KeptWorkspaces kept;
  char memory = 0;
  CHECK_FALSE(offer_often(kept, {1, 1}, &memory, 100, KeptWorkspaces::kCallsBeforeKeeping - 1));
  CHECK(kept.borrow({1, 1}, 100) == nullptr);
  CHECK(offer_often(kept, {1, 1}, &memory, 100, 1));
  CHECK(kept.borrow({1, 1}, 100) == &memory);
}

TEST_CASE("a kept workspace serves only its own stream, and one call at a time") {
  KeptWorkspaces kept;
  char memory = 0;
  char other = 0;
  REQUIRE(offer_often(kept, {1, 1}, &memory, 100));
  CHECK(kept.borrow({1, 2}, 1) == nullptr);
  CHECK(kept.borrow({2, 1}, 1) == nullptr);
  CHECK(kept.borrow({1, 1}, 101) == nullptr);
  REQUIRE(kept.borrow({1, 1}, 1) == &memory);
  CHECK(kept.borrow({1, 1}, 1) == nullptr);
  CHECK(kept.offer({1, 1}, &other, 200) == nullptr);
  CHECK_FALSE(kept.give_back(&other));
  CHECK(kept.give_back(&memory));
  CHECK_FALSE(kept.give_back(&memory));
}

TEST_CASE("a larger workspace replaces the kept one, which the caller frees") {
  KeptWorkspaces kept;
  char small = 0;
  char large = 0;
  REQUIRE(offer_often(kept, {1, 1}, &small, 100));
  CHECK(kept.offer({1, 1}, &large, 200) == &small);
  CHECK(kept.give_back(&large));
  CHECK(kept.borrow({1, 1}, 200) == &large);
}

TEST_CASE("kept workspaces stay within their limits") {
  std::array<char, KeptWorkspaces::kMostStreams + 1> memory{};
  KeptWorkspaces by_count;
  for (std::uint64_t stream = 0; stream < memory.size(); ++stream) {
    CHECK(offer_often(by_count, {1, stream}, &memory.at(stream), 1) ==
          (stream < KeptWorkspaces::kMostStreams));
  }
  KeptWorkspaces by_size;
  CHECK(offer_often(by_size, {1, 1}, &memory[1], KeptWorkspaces::kMostBytes - 1));
  CHECK_FALSE(offer_often(by_size, {1, 2}, &memory[2], 2));
  CHECK(offer_often(by_size, {1, 2}, &memory[2], 1));
}

TEST_CASE("short-lived streams leave room for a lasting one") {
  KeptWorkspaces kept;
  char memory = 0;
  for (std::uint64_t stream = 0; stream < 1000; ++stream)
    REQUIRE_FALSE(offer_often(kept, {1, stream}, &memory, 100, 1));
  CHECK(offer_often(kept, {1, 1000}, &memory, 100));
}

}  // namespace
}  // namespace fastgemm
