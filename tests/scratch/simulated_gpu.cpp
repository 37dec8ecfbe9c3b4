#include "scratch/simulated_gpu.h"

#include <thread>
#include <utility>

namespace fastgemm::testing {

SimulatedGpu::Queue& SimulatedGpu::queue_of(Stream stream) { return queues_[stream]; }

SimulatedGpu::Mark& SimulatedGpu::mark_of(Event event) {
  Mark& mark = *static_cast<Mark*>(event);
  if (mark.context != context_) report_.faults.emplace_back("an event was used after a reset");
  return mark;
}

bool SimulatedGpu::follows(const Operations& before, const Operations& earlier) const {
  return (earlier & ~(before | finished_)).none();
}

void SimulatedGpu::execute(const Kernel& kernel, Operations& before) {
  const std::size_t number = operations_++;
  ++report_.results[kernel.c];
  if (Chunk* const scratch = kernel.scratch) {
    if (!scratch->is_allocated) report_.faults.emplace_back("a kernel used released memory");
    if (!follows(before, scratch->users))
      report_.faults.emplace_back("two kernels that can run at once share scratch memory");
    scratch->users.set(number);
  }
  before.set(number);
}

void SimulatedGpu::enqueue(const Kernel& kernel, Stream stream) {
  Queue& queue = queue_of(stream);
  if (queue.capture == nullptr) return execute(kernel, queue.before);
  queue.leaves = {&queue.capture->nodes.emplace_back(kernel, queue.leaves)};
}

void SimulatedGpu::finish(const Operations& operations) {
  finished_ |= operations;
  for (Graph& graph : graphs_) {
    if (!graph.is_destroyed || !follows({}, graph.launched)) continue;
    for (const auto& [notify, argument] : std::exchange(graph.to_notify, {})) notify(argument);
  }
}

void SimulatedGpu::begin_capture(Stream stream) {
  const std::lock_guard lock(mutex_);
  queue_of(stream).capture = &graphs_.emplace_back();
  queue_of(stream).leaves.clear();
}

void SimulatedGpu::set_leaves(Stream stream, const std::vector<GraphNode>& leaves) {
  const std::lock_guard lock(mutex_);
  queue_of(stream).leaves = leaves;
}

SimulatedGpu::Graph* SimulatedGpu::end_capture(Stream stream) {
  const std::lock_guard lock(mutex_);
  return std::exchange(queue_of(stream).capture, nullptr);
}

// Launches of one graph run in turn.
void SimulatedGpu::launch(Graph* graph, Stream stream) {
  const std::lock_guard lock(mutex_);
  Operations& all = queue_of(stream).before;
  const Operations start = all |= graph->launched;
  std::map<GraphNode, Operations> after;
  for (Node& node : graph->nodes) {
    Operations& before = after[&node] = start;
    for (const GraphNode dependency : node.dependencies) before |= after.at(dependency);
    execute(node.kernel, before);
    all |= before;
  }
  graph->launched = all;
}

void SimulatedGpu::destroy(Graph* graph) {
  const std::lock_guard lock(mutex_);
  graph->is_destroyed = true;
  finish({});
}

void SimulatedGpu::run_other_kernel(const void* c, Stream stream) {
  const std::lock_guard lock(mutex_);
  enqueue({c, nullptr}, stream);
}

void SimulatedGpu::finish_all() {
  const std::lock_guard lock(mutex_);
  for (const auto& [stream, queue] : queues_) finish(queue.before);
}

void SimulatedGpu::leave_free(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  for (const Chunk& chunk : chunks_) trim(chunk.pool);
  capacity_ = report_.held_bytes + bytes;
}

void SimulatedGpu::reset() {
  const std::lock_guard lock(mutex_);
  finish_all();
  ++context_;
}

SimulatedGpu::Report SimulatedGpu::report() {
  const std::lock_guard lock(mutex_);
  return report_;
}

void SimulatedGpu::clear_results() {
  const std::lock_guard lock(mutex_);
  report_.results.clear();
}

Context SimulatedGpu::context() {
  const std::lock_guard lock(mutex_);
  return {this, context_};
}

std::size_t SimulatedGpu::free_bytes() {
  const std::lock_guard lock(mutex_);
  return capacity_ - report_.held_bytes;
}

bool SimulatedGpu::is_capturing(Stream stream) {
  const std::lock_guard lock(mutex_);
  return queue_of(stream).capture != nullptr;
}

Stream SimulatedGpu::create_stream() {
  const std::lock_guard lock(mutex_);
  return &handles_.emplace_back();
}

Event SimulatedGpu::create_event() {
  const std::lock_guard lock(mutex_);
  return &events_.emplace_back(Operations{}, context_);
}

void SimulatedGpu::run(const Problem& problem, const Plan& plan, void* workspace, Stream stream) {
  std::unique_lock lock(mutex_);
  Chunk* scratch = nullptr;
  if (plan.workspace_bytes != 0) {
    const auto chunk = std::ranges::find(chunks_, workspace, [](Chunk& each) { return &each; });
    if (chunk == chunks_.end() || chunk->bytes < plan.workspace_bytes) {
      report_.faults.emplace_back("a workspace is too small, or not ours");
      return;
    }
    scratch = &*chunk;
    if (std::exchange(scratch->is_being_queued, true))
      report_.faults.emplace_back("two threads queue kernels on one block at once");
  }
  enqueue({problem.c.data, scratch}, stream);
  lock.unlock();
  std::this_thread::yield();  // a call is several launches, and other threads' come between them
  lock.lock();
  if (scratch != nullptr) scratch->is_being_queued = false;
}

void SimulatedGpu::synchronize(Stream stream) {
  const std::lock_guard lock(mutex_);
  finish(queue_of(stream).before);
}

void SimulatedGpu::record(Event event, Stream stream) {
  const std::lock_guard lock(mutex_);
  mark_of(event).before = queue_of(stream).before;
}

void SimulatedGpu::wait(Stream stream, Event event) {
  const std::lock_guard lock(mutex_);
  Operations& before = queue_of(stream).before;
  report_.waits += follows(before, mark_of(event).before) ? 0 : 1;
  before |= mark_of(event).before;
}

void SimulatedGpu::wait_on_host(Event event) {
  const std::lock_guard lock(mutex_);
  finish(mark_of(event).before);
}

std::uint64_t SimulatedGpu::stream_id(Stream stream) {
  return reinterpret_cast<std::uintptr_t>(stream);
}

Pool SimulatedGpu::create_pool() { return create_stream(); }

void* SimulatedGpu::allocate_after(const Operations& before, Pool pool, std::size_t bytes) {
  for (Chunk& chunk : chunks_) {
    if (chunk.pool == pool && chunk.is_mapped && !chunk.is_allocated && chunk.bytes >= bytes &&
        follows(before, chunk.users)) {
      chunk.is_allocated = true;
      return &chunk;
    }
  }
  if (bytes > free_bytes()) return nullptr;
  report_.peak_bytes = std::max(report_.peak_bytes, report_.held_bytes += bytes);
  return &chunks_.emplace_back(pool, bytes);
}

void* SimulatedGpu::allocate_in_order(Pool pool, std::size_t bytes, Stream stream) {
  const std::lock_guard lock(mutex_);
  if (is_capturing(stream)) report_.faults.emplace_back("a graph got an allocation node");
  return allocate_after(queue_of(stream).before, pool, bytes);
}

void SimulatedGpu::release_in_order(void* memory, Stream stream) noexcept {
  const std::lock_guard lock(mutex_);
  Chunk& chunk = *static_cast<Chunk*>(memory);
  if (!follows(queue_of(stream).before, chunk.users))
    report_.faults.emplace_back("memory was released on another stream than its kernel's");
  chunk.is_allocated = false;
}

void* SimulatedGpu::allocate_now(Pool pool, std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  trim(pool);
  return allocate_after({}, pool, bytes);
}

Capture SimulatedGpu::capture_of(Stream stream) {
  const std::lock_guard lock(mutex_);
  return {reinterpret_cast<std::uintptr_t>(queue_of(stream).capture), queue_of(stream).leaves};
}

std::vector<GraphNode> SimulatedGpu::dependencies_of(GraphNode node) {
  return static_cast<Node*>(node)->dependencies;
}

void SimulatedGpu::notify_when_graph_is_gone(Stream stream, void (*notify)(void*), void* argument) {
  const std::lock_guard lock(mutex_);
  queue_of(stream).capture->to_notify.emplace_back(notify, argument);
}

void SimulatedGpu::release_now(void* memory) noexcept {
  const std::lock_guard lock(mutex_);
  Chunk& chunk = *static_cast<Chunk*>(memory);
  if (!follows({}, chunk.users)) report_.faults.emplace_back("memory was released while in use");
  chunk.is_allocated = false;
}

std::size_t SimulatedGpu::trim(Pool pool) noexcept {
  const std::lock_guard lock(mutex_);
  std::size_t held = 0;
  for (Chunk& chunk : chunks_) {
    if (chunk.pool != pool || !chunk.is_mapped) continue;
    chunk.is_mapped = chunk.is_allocated || !follows({}, chunk.users);
    if (chunk.is_mapped) {
      held += chunk.bytes;
    } else {
      report_.held_bytes -= chunk.bytes;
    }
  }
  return held;
}

bool SimulatedGpu::has_finished(const Context& context, Event event) noexcept {
  const std::lock_guard lock(mutex_);
  return context.id != context_ || follows({}, mark_of(event).before);
}

}  // namespace fastgemm::testing
