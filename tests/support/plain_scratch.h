// Scratch memory for a test's Device that has no pools and no graphs of its own.
#pragma once

#include <stdexcept>

#include "cuda/scratch_api.h"

namespace fastgemm::testing {

// An event never counts as reached, so a block that stays allocated also stays with its stream.
class PlainScratch final : public ScratchApi {
 public:
  explicit PlainScratch(Device& device) : device_(device) {}

  std::uint64_t stream_id(Stream stream) override {
    ++requests;
    return reinterpret_cast<std::uintptr_t>(stream);
  }
  Pool create_pool() override { return this; }
  void* allocate_in_order(Pool /*pool*/, std::size_t bytes, Stream stream) override {
    return device_.allocate(bytes, stream);
  }
  void release_in_order(void* memory, Stream stream) noexcept override {
    device_.release(memory, stream);
  }
  void* allocate_now(Pool /*pool*/, std::size_t bytes) override {
    void* const memory = device_.allocate(bytes, nullptr);
    if (memory != nullptr) kept_bytes += bytes;
    return memory;
  }
  void release_now(void* memory) noexcept override { device_.release(memory, nullptr); }
  std::size_t trim(Pool /*pool*/) noexcept override { return 0; }
  bool has_finished(const Context& /*context*/, Event /*event*/) noexcept override { return false; }
  void destroy_event(const Context& /*context*/, Event /*event*/) noexcept override {}

  Capture capture_of(Stream /*stream*/) override { throw std::logic_error("there are no graphs"); }
  std::vector<GraphNode> dependencies_of(GraphNode /*node*/) override { return {}; }
  void notify_when_graph_is_gone(Stream /*stream*/, void (* /*notify*/)(void*),
                                 void* /*argument*/) override {}

  int requests = 0;  // for a block
  std::size_t kept_bytes = 0;

 private:
  Device& device_;
};

}  // namespace fastgemm::testing
