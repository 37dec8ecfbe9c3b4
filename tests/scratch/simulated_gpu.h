// A GPU that computes nothing, but knows which of its operations could run at the same time. It
// records a fault when two such use one block of scratch memory, or when a block is used after its
// release. Its addresses are never followed, so products can have their real sizes.
#pragma once

#include <bitset>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <string>

#include "cuda/scratch_api.h"

namespace fastgemm::testing {

// Work finishes only when somebody waits for it.
class SimulatedGpu final : public Device, public ScratchApi {
 public:
  struct Graph;

  // What the program does.
  void begin_capture(Stream stream);
  void set_leaves(Stream stream, const std::vector<GraphNode>& leaves);
  Graph* end_capture(Stream stream);
  void launch(Graph* graph, Stream stream);
  void destroy(Graph* graph);
  void run_other_kernel(const void* c, Stream stream);  // one that needs no scratch
  void finish_all();
  // Takes all but `bytes` of the GPU. As the driver does, this first empties the pools.
  void leave_free(std::size_t bytes);
  void reset();  // as cudaDeviceReset

  struct Report {
    std::vector<std::string> faults;
    std::size_t held_bytes = 0;  // by all pools
    std::size_t peak_bytes = 0;
    int waits = 0;                       // of one stream for another's unfinished work
    std::map<const void*, int> results;  // how often each C has been computed
  };
  Report report();
  void clear_results();

  const GpuProfile& profile() const override { return profile_; }
  ThreadState enter() override { return {}; }
  void leave(const ThreadState& /*before*/) noexcept override {}
  Context context() override;
  void adopt(const Context& /*context*/) override {}
  ScratchApi* scratch_api() override { return this; }
  std::size_t free_bytes() override;
  bool is_capturing(Stream stream) override;
  Stream create_stream() override;
  Event create_event() override;
  void run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) override;
  void synchronize(Stream stream) override;
  void record(Event event, Stream stream) override;
  void wait(Stream stream, Event event) override;
  void wait_on_host(Event event) override;

  std::uint64_t stream_id(Stream stream) override;
  Pool create_pool() override;
  void* allocate_in_order(Pool pool, std::size_t bytes, Stream stream) override;
  void release_in_order(void* memory, Stream stream) noexcept override;
  void* allocate_now(Pool pool, std::size_t bytes) override;
  Capture capture_of(Stream stream) override;
  std::vector<GraphNode> dependencies_of(GraphNode node) override;
  void notify_when_graph_is_gone(Stream stream, void (*notify)(void*), void* argument) override;
  void release_now(void* memory) noexcept override;
  std::size_t trim(Pool pool) noexcept override;
  bool has_finished(const Context& context, Event event) noexcept override;
  void destroy_event(const Context& /*context*/, Event /*event*/) noexcept override {}

  // Only staging and comparisons need these.
  void* allocate(std::size_t /*bytes*/, Stream /*stream*/) override { return nullptr; }
  void release(void* /*memory*/, Stream /*stream*/) noexcept override {}
  void* allocate_pinned(std::size_t /*bytes*/) override { return nullptr; }
  bool is_pinned(const void* /*memory*/, std::size_t /*bytes*/) override { return false; }
  void copy(const Copy& /*copy*/, Stream /*stream*/) override { unsupported(); }
  void store(const Problem& /*problem*/, const Output& /*sums*/, Stream /*stream*/) override {
    unsupported();
  }
  int judge(const Problem& /*problem*/, const Output& /*theirs*/, GpuVerdict* /*verdicts*/,
            Stream /*stream*/) override {
    unsupported();
  }

 private:
  using Operations = std::bitset<1 << 14>;  // by their numbers

  // A pool neither joins nor moves these, so a larger request makes it grow.
  struct Chunk {
    Pool pool;
    std::size_t bytes;
    bool is_allocated = true;
    bool is_mapped = true;
    bool is_being_queued = false;
    Operations users{};
  };
  struct Kernel {
    const void* c;
    Chunk* scratch;
  };
  struct Node {
    Kernel kernel;
    std::vector<GraphNode> dependencies;
  };
  struct Queue {
    Operations before;  // what its next operation will follow
    Graph* capture = nullptr;
    std::vector<GraphNode> leaves{};
  };
  struct Mark {
    Operations before;
    std::uint64_t context;
  };

 public:
  struct Graph {
    std::deque<Node> nodes;
    std::vector<std::pair<void (*)(void*), void*>> to_notify;
    Operations launched;
    bool is_destroyed = false;
  };

 private:
  [[noreturn]] static void unsupported() { throw std::logic_error("not simulated"); }
  Queue& queue_of(Stream stream);
  Mark& mark_of(Event event);
  bool follows(const Operations& before, const Operations& earlier) const;
  void enqueue(const Kernel& kernel, Stream stream);
  void execute(const Kernel& kernel, Operations& before);
  void finish(const Operations& operations);
  void* allocate_after(const Operations& before, Pool pool, std::size_t bytes);

  GpuProfile profile_ = profile_of({"NVIDIA H100", 90, 132, 227 * 1024, 1.98, 3350, true});
  std::recursive_mutex mutex_;
  std::size_t capacity_ = std::size_t{64} << 30;
  std::uint64_t context_ = 1;
  std::size_t operations_ = 0;
  Operations finished_;
  std::map<Stream, Queue> queues_;
  std::deque<char> handles_;  // their addresses name streams and pools
  std::deque<Mark> events_;
  std::deque<Graph> graphs_;
  std::list<Chunk> chunks_;
  Report report_;
};

}  // namespace fastgemm::testing
