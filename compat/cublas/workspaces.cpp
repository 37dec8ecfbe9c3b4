#include "cublas/workspaces.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace fastgemm::cublas {
namespace {

constinit std::array<std::atomic<Handle>, 64> handles{};
constinit std::atomic<bool> any_was_tiny{false};
constinit std::atomic<bool> has_overflowed{false};  // then every handle counts as having one

}  // namespace

void set_has_tiny_workspace(Handle handle, bool is_tiny) {
  if (!is_tiny && !any_was_tiny) return;
  for (std::atomic<Handle>& each : handles) {
    if (each != handle) continue;
    if (is_tiny) return;
    each = nullptr;
  }
  if (!is_tiny) return;
  any_was_tiny = true;
  const auto claim = [&](std::atomic<Handle>& each) {
    Handle none = nullptr;
    return each == nullptr && each.compare_exchange_strong(none, handle);
  };
  if (std::ranges::none_of(handles, claim)) has_overflowed = true;
}

bool has_tiny_workspace(Handle handle) {
  const auto is_it = [&](const std::atomic<Handle>& each) { return each == handle; };
  return any_was_tiny && (has_overflowed || std::ranges::any_of(handles, is_it));
}

}  // namespace fastgemm::cublas
