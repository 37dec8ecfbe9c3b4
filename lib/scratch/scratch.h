// The one owner of a GPU's scratch memory. docs/api.md has its rules:
//
// - No two calls that can run at once share any.
// - One cap covers all streams and graphs together.
// - It goes back to the driver when it has rested, or when its graph is gone.
// - With less than a plan wants, the plan runs in smaller parts and gives the same bits.
#pragma once

#include <condition_variable>
#include <mutex>

#include "scratch/graph_blocks.h"
#include "scratch/stream_blocks.h"

namespace fastgemm {

class Scratch {
 public:
  Scratch(Device& device, ScratchApi& api)
      : device_(device), of_streams_(device, api), of_graphs_(device, api, idle_thread_) {}

  struct Result {
    std::optional<Plan> plan;   // as it was queued
    std::size_t available = 0;  // otherwise, what a plan that needs less might get
  };

  // Queues a plan that needs a workspace. Any thread that has entered the device may call this.
  // `cap` is the user's. Doubles may pass the default, while the GPU has four times as much free.
  Result run(const Problem& problem, const Plan& plan, Stream stream,
             std::optional<std::size_t> cap);

 private:
  Result run_on_stream(const Demand& demand, Stream stream, std::size_t cap,
                       std::size_t raised_cap);
  Result run_in_graph(const Demand& demand, Stream stream, std::size_t cap);
  template <class Blocks>
  Result run_in(Blocks& blocks, typename Blocks::Block& block, const Demand& demand, Stream stream);
  bool drop_idle();

  Device& device_;
  std::mutex mutex_;  // not held while a call is queued, which blocks if the stream is full
  std::condition_variable block_returned_;
  std::size_t quarter_of_free_ = 0;  // when a call of doubles last asked
  StreamBlocks of_streams_;
  GraphBlocks of_graphs_;
  IdleThread idle_thread_{[this] { return drop_idle(); }};
};

}  // namespace fastgemm
