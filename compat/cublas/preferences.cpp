#include "cublas/preferences.h"

#include <algorithm>
#include <string_view>

#include "cublas/workspaces.h"

namespace fastgemm::cublas {
namespace {

// A Bloom filter with one hash: it never forgets, and a false match only sends a call to cuBLAS.
constexpr std::size_t kBits = std::size_t{1} << 16;
constinit std::array<std::atomic<std::uint64_t>, kBits / 64> restricted{};

std::size_t bit_of(const void* algorithm) {
  return std::hash<std::string_view>()(
             {static_cast<const char*>(algorithm), sizeof HeuristicResult::algorithm}) %
         kBits;
}

template <class Value>
Value read(const Library& library, Descriptor preference, PreferenceAttribute attribute) {
  Value value = 0;  // if it cannot be read, nothing counts as allowed
  std::size_t written = 0;
  library.call(kGetOfPreference, preference, static_cast<int>(attribute),
               static_cast<void*>(&value), sizeof value, &written);
  return value;
}

}  // namespace

void remember_algorithms(const Library& library, Descriptor preference,
                         std::span<const HeuristicResult> results) {
  if (library.is_reentered() || preference == nullptr) return;
  if (read<std::uint32_t>(library, preference, PreferenceAttribute::reduction_schemes) != 0 &&
      read<std::uint64_t>(library, preference, PreferenceAttribute::arithmetic) == UINT64_MAX) {
    return;
  }
  for (const HeuristicResult& result : results) {
    const std::size_t bit = bit_of(result.algorithm);
    restricted[bit / 64] |= std::uint64_t{1} << bit % 64;
  }
}

void ask_xla_for_workspace(const Library& library, Descriptor preference,
                           std::span<HeuristicResult> results) {
  if (library.route() != Route::looked_up_by_xla || preference == nullptr) return;
  constexpr std::size_t kWanted = std::size_t{32} << 20;  // all that it has on Hopper
  const auto allowed = read<std::size_t>(library, preference, PreferenceAttribute::workspace_bytes);
  if (is_tiny_workspace(allowed)) return;
  for (HeuristicResult& result : results)
    result.workspace_bytes = std::max(result.workspace_bytes, std::min(allowed, kWanted));
}

bool is_restricted(const void* algorithm) {
  if (algorithm == nullptr) return false;
  const std::size_t bit = bit_of(algorithm);
  return (restricted[bit / 64] >> bit % 64 & 1) != 0;
}

}  // namespace fastgemm::cublas
