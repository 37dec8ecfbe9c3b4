// What the owner of scratch memory needs of a GPU, beyond a Device. This header needs no CUDA.
#pragma once

#include <vector>

#include "cuda/device.h"

namespace fastgemm {

// Memory that has been released to a pool stays with it until it is trimmed. Once the program has
// waited for the stream, the driver also takes it back for any allocation that would fail.
using Pool = void*;
inline constexpr std::size_t kPoolGranule = std::size_t{32} << 20;  // a pool grows by multiples

using GraphNode = void*;

struct Capture {
  std::uint64_t id = 0;           // never used twice
  std::vector<GraphNode> leaves;  // what the stream's next node will depend on
};

class ScratchApi {
 public:
  // Unlike its handle, never used twice in one context.
  virtual std::uint64_t stream_id(Stream stream) = 0;

  // Pools outlast contexts. Allocations are null if the GPU is full.
  virtual Pool create_pool() = 0;
  virtual void* allocate_in_order(Pool pool, std::size_t bytes, Stream stream) = 0;
  virtual void release_in_order(void* memory, Stream stream) noexcept = 0;
  virtual void* allocate_now(Pool pool, std::size_t bytes) = 0;

  // For a stream that is being captured.
  virtual Capture capture_of(Stream stream) = 0;
  virtual std::vector<GraphNode> dependencies_of(GraphNode node) = 0;
  // Once the graph, and all that was made from it, is destroyed and has finished. `notify` comes
  // from a thread that may not call CUDA.
  virtual void notify_when_graph_is_gone(Stream stream, void (*notify)(void*), void* argument) = 0;

  // The rest needs no current context, and waits for nothing.
  virtual void release_now(void* memory) noexcept = 0;  // that nothing uses any more
  virtual std::size_t trim(Pool pool) noexcept = 0;     // returns what the pool still holds
  // True also if the event's context is gone. What was released before the event can be trimmed.
  virtual bool has_finished(const Context& context, Event event) noexcept = 0;
  virtual void destroy_event(const Context& context, Event event) noexcept = 0;

 protected:
  ~ScratchApi() = default;
};

}  // namespace fastgemm
