#include "scratch/graph_blocks.h"

#include <deque>
#include <unordered_set>

#include "core/integer.h"

namespace fastgemm {
namespace {

// Other graphs may follow, so a large call gives up this much speed for them.
constexpr double kThriftySlowdown = 1.05;
// A graph is replayed for long. Rather than run this much slower, a call takes another plan.
constexpr double kWorstSlowdown = 2;

void mark_gone(void* argument) {
  auto* const block = static_cast<GraphBlocks::Block*>(argument);
  IdleThread& thread = *block->to_wake;
  block->is_gone = true;  // from now on it may be deleted
  thread.wake();
}

}  // namespace

// Among the blocks whose latest call the next one depends on. The nearest with `enough` will do.
GraphBlocks::Block* GraphBlocks::largest_before(const Capture& capture, std::size_t enough) {
  std::vector<Block*> candidates;
  for (Block& block : blocks_) {
    if (block.capture_id == capture.id && !block.is_lent && block.last_node != nullptr)
      candidates.push_back(&block);
  }
  Block* largest = nullptr;
  std::deque<GraphNode> waiting(capture.leaves.begin(), capture.leaves.end());
  std::unordered_set<GraphNode> seen;
  for (; !waiting.empty() && !candidates.empty(); waiting.pop_front()) {
    if (!seen.insert(waiting.front()).second) continue;
    if (const auto found = std::ranges::find(candidates, waiting.front(), &Block::last_node);
        found != candidates.end()) {
      largest = *found;
      if (largest->bytes >= enough) break;
      std::erase_if(candidates, [&](const Block* each) { return each->bytes <= largest->bytes; });
    }
    const std::vector<GraphNode> earlier = api_.dependencies_of(waiting.front());
    waiting.insert(waiting.end(), earlier.begin(), earlier.end());
  }
  return largest;
}

GraphBlocks::Choice GraphBlocks::choose(const Demand& demand, Stream stream, std::size_t limit) {
  drop_gone();
  std::size_t room = limit;
  for (const Block& block : blocks_) room = minus(room, block.bytes);
  std::size_t bytes =
      demand.wanted() <= room / 4 ? demand.wanted() : demand.within(kThriftySlowdown);
  Block* const earlier = largest_before(api_.capture_of(stream), bytes);
  const std::size_t shared = earlier != nullptr ? earlier->bytes : 0;
  if (shared >= bytes) return {earlier};

  // The choice of a plan is made here, before the GPU is asked, so that it repeats in every run.
  const auto cut_to = [&](std::size_t most) {
    return cut_to_fit(demand.plan, demand.problem, demand.gpu, most).workspace_bytes;
  };
  if (const std::size_t share = room / 4 * 3; bytes > share) {
    const std::size_t decent = demand.within(kWorstSlowdown);
    if (shared >= decent) return {earlier};
    if (decent > share) return {.available = std::max(shared, share)};
    bytes = cut_to(share);
  }
  // On a nearly full GPU, a granule is also left for the streams.
  const std::size_t free = minus(device_.free_bytes(), kLeftToProgram + kPoolGranule);
  const std::size_t spare = std::max(free < kPoolGranule ? 0 : std::max(free / 2, kPoolGranule),
                                     minus(pool_bytes_, limit - room));
  if (bytes > spare) {
    bytes = cut_to(std::max({spare, shared, kPoolGranule}));
    if (shared >= bytes) return {earlier};
    if (bytes > spare) return {.available = std::max(shared, spare)};
  }
  return {.bytes = bytes, .available = std::max(shared, bytes / 2)};
}

GraphBlocks::Block* GraphBlocks::add(std::size_t bytes, Stream stream) {
  if (pool_ == nullptr) pool_ = api_.create_pool();
  Block& block = blocks_.emplace_back(&idle_thread_, api_.capture_of(stream).id);
  api_.notify_when_graph_is_gone(stream, mark_gone, &block);
  idle_thread_.wake();  // so that CUDA's own thread need not start it
  block.memory = api_.allocate_now(pool_, bytes);
  pool_bytes_ = api_.trim(pool_);
  if (block.memory == nullptr) return nullptr;
  block.bytes = bytes;
  return &block;
}

void GraphBlocks::finish(Block& block, Stream stream) noexcept {
  block.last_node = nullptr;
  try {
    const Capture capture = api_.capture_of(stream);
    if (capture.leaves.size() == 1) block.last_node = capture.leaves.front();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): then no later call shares it
  }
}

void GraphBlocks::drop_gone() noexcept {
  const std::size_t dropped = blocks_.remove_if([&](const Block& block) {
    const bool is_unused = !block.is_lent && block.is_gone;
    if (is_unused && block.memory != nullptr) api_.release_now(block.memory);
    return is_unused;
  });
  if (dropped != 0) pool_bytes_ = api_.trim(pool_);
}

}  // namespace fastgemm
