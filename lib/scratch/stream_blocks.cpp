#include "scratch/stream_blocks.h"

#include <bit>

#include "core/integer.h"

namespace fastgemm {
namespace {

using Block = StreamBlocks::Block;

constexpr std::size_t kSmallestBlock = std::size_t{1} << 20;
constexpr std::chrono::milliseconds kRest{500};
// Small parts leave most of the GPU to the other streams, so it is not idle. Only rather than run
// this much slower does a call wait for another stream's block.
constexpr double kWorstSlowdown = 8;

template <class Condition>
std::size_t bytes_of(const std::list<Block>& blocks, const Condition& condition) {
  std::size_t bytes = 0;
  for (const Block& block : blocks) bytes += condition(block) ? block.bytes : 0;
  return bytes;
}

std::size_t bytes_of(const std::list<Block>& blocks) {
  return bytes_of(blocks, [](const Block& /*block*/) { return true; });
}

template <class Condition>
Block* largest_of(std::list<Block>& blocks, const Condition& condition) {
  Block* largest = nullptr;
  for (Block& block : blocks) {
    if ((largest == nullptr || block.bytes > largest->bytes) && condition(block)) largest = &block;
  }
  return largest;
}

// Leaves a little to the next stream, unless that alone would cut the call in two.
std::size_t most_of(std::size_t room, std::size_t wanted = 0) {
  const std::size_t whole = round_up(wanted, kPoolGranule);
  const std::size_t bytes = std::max(room - room / 16, whole <= room ? whole : 0);
  return bytes < kPoolGranule ? bytes : bytes - bytes % kPoolGranule;
}

}  // namespace

bool StreamBlocks::see_if_finished(Block& block) noexcept {
  if (block.is_lent) return false;
  if (!block.has_finished && block.is_tracked)
    block.has_finished = api_.has_finished(block.context, block.event);
  return block.has_finished;
}

template <class Condition>
void StreamBlocks::drop_if(std::list<Block>& blocks, const Condition& condition) noexcept {
  for (auto next = blocks.begin(); next != blocks.end();) {
    const auto block = next++;
    if (block->is_lent || !condition(*block)) continue;
    if (block->pool == nullptr) {
      api_.destroy_event(block->context, block->event);
      api_.release_now(block->memory);
      blocks.erase(block);
    } else {
      api_.trim(block->pool);
      dropped_.splice(dropped_.begin(), blocks, block);
    }
  }
}

StreamBlocks::Block* StreamBlocks::choose_small(std::size_t wanted, const Caller& caller,
                                                std::size_t limit) {
  const std::size_t bytes = std::bit_ceil(std::max(wanted, kSmallestBlock));
  if (bytes > limit / 2) return nullptr;
  const auto fits = [&](const Block& block) { return !block.is_lent && block.bytes >= wanted; };
  Block* block = largest_of(small_, [&](Block& each) { return fits(each) && caller.owns(each); });
  if (block == nullptr)
    block = largest_of(small_, [&](Block& each) { return fits(each) && see_if_finished(each); });
  if (block != nullptr) return block;

  if (bytes_of(small_) + bytes > limit)
    drop_if(small_, [&](Block& each) { return see_if_finished(each); });
  if (bytes_of(small_) + bytes > limit) return nullptr;
  // The last granule of a GPU goes to a large block, which serves calls of any size.
  if (small_.empty() && device_.free_bytes() < 2 * kPoolGranule + kLeftToProgram) return nullptr;
  if (pool_of_small_ == nullptr) pool_of_small_ = api_.create_pool();
  std::list<Block> added(1, {.bytes = bytes, .has_finished = true});
  added.front().memory = api_.allocate_now(pool_of_small_, bytes);
  if (added.front().memory == nullptr) return nullptr;
  // Gaps between the blocks can make the pool grow, and it would never shrink again.
  if (api_.trim(pool_of_small_) > kPoolGranule) {
    api_.release_now(added.front().memory);
    api_.trim(pool_of_small_);
    return nullptr;
  }
  small_.splice(small_.begin(), added);
  return &small_.front();
}

// The size of a new block, or 0 if the least that the call needs cannot be had.
std::size_t StreamBlocks::affordable(const Demand& demand, std::size_t target, std::size_t limit) {
  const std::size_t idle = bytes_of(large_, [](const Block& each) { return each.has_finished; });
  const std::size_t room = minus(limit, large_bytes() - idle);
  free_ = minus(device_.free_bytes(), kLeftToProgram);
  const std::size_t bytes =
      std::min({round_up(target, kPoolGranule), most_of(room, target), most_of(free_ + idle)});
  if (bytes >= demand.wanted() && bytes >= kPoolGranule) return bytes;
  const std::size_t least = demand.least();
  const std::size_t enough = round_up(least, kPoolGranule);
  return least <= room && enough <= free_ + idle ? std::max(bytes, std::min(enough, room)) : 0;
}

StreamBlocks::Block& StreamBlocks::add_large(std::size_t bytes, const Caller& caller,
                                             std::size_t limit) {
  const bool is_tight = large_bytes() + bytes > limit || bytes > free_;
  drop_if(large_,
          [&](Block& each) { return each.has_finished && (is_tight || caller.owns(each)); });
  if (dropped_.empty()) dropped_.emplace_back();
  Block& block = dropped_.front();
  if (block.pool == nullptr) block.pool = api_.create_pool();
  block.bytes = bytes;
  block.has_finished = true;
  block.last_filled = Clock::now();
  large_.splice(large_.begin(), dropped_, dropped_.begin());
  return block;
}

StreamBlocks::Answer StreamBlocks::choose_large(const Demand& demand, const Caller& caller,
                                                std::size_t limit) {
  Block* const own =
      largest_of(large_, [&](Block& each) { return !each.is_lent && caller.owns(each); });
  std::size_t target = demand.wanted();
  if (own != nullptr) {
    // A block of the wrong size is replaced once its calls have finished.
    const bool is_too_large = Clock::now() - own->last_filled > kRest;
    if (!is_too_large) target = std::max(target, own->most_wanted);
    const bool suits = !is_too_large && own->bytes >= target;
    if (own->bytes >= demand.wanted() && (suits || !see_if_finished(*own))) return {own};
  }
  for (Block& each : large_) see_if_finished(each);
  const std::size_t bytes = affordable(demand, target, limit);
  Block* block = largest_of(large_, [&](Block& each) {
    return each.bytes >= bytes && (each.has_finished ? each.bytes <= 2 * bytes : &each == own);
  });
  const std::size_t available = block != nullptr ? block->bytes : bytes;
  if (available < demand.wanted() && available < demand.within(kWorstSlowdown)) {
    Block* const other = largest_of(large_, [&](Block& each) {
      return each.is_lent || (each.is_tracked && each.context.id == caller.context.id);
    });
    if (other != nullptr && other->bytes > available && other->bytes >= demand.least())
      return other->is_lent ? Answer{.must_wait = true} : Answer{other};
    if (available < demand.least())
      return {.available = free_ < kPoolGranule ? 0 : std::min(limit, free_ / 2)};
  }
  if (block == nullptr) block = &add_large(bytes, caller, limit);
  if (block->has_finished) block->most_wanted = target;
  return {block};
}

void StreamBlocks::hand_over(Block& block, const Caller& caller) {
  if (block.event == nullptr || block.context.id != caller.context.id) {
    const Event event = device_.create_event();  // the old context's calls have finished
    if (block.event != nullptr) api_.destroy_event(block.context, block.event);
    block.event = event;
    block.context = caller.context;
  } else if (!caller.owns(block)) {
    device_.wait(caller.stream, block.event);
  }
  block.stream_id = caller.stream_id;
}

StreamBlocks::Answer StreamBlocks::take(const Demand& demand, Stream stream, std::size_t small,
                                        std::size_t large) {
  const Caller caller{stream, device_.context(), api_.stream_id(stream)};
  Answer answer{choose_small(demand.wanted(), caller, small)};
  while (true) {
    if (answer.block == nullptr) answer = choose_large(demand, caller, large);
    if (answer.block == nullptr) return answer;
    Block& block = *answer.block;
    hand_over(block, caller);
    if (block.pool == nullptr) break;
    block.memory = api_.allocate_in_order(block.pool, block.bytes, stream);
    if (block.memory != nullptr) {
      block.most_wanted = std::max(block.most_wanted, demand.wanted());
      block.last_used = Clock::now();
      if (round_up(demand.wanted(), kPoolGranule) * 2 >= block.bytes)
        block.last_filled = block.last_used;
      break;
    }
    // The program has taken the memory, so the pool is empty.
    large = std::min(large, large_bytes() - block.bytes / 4 - 1);
    drop_if(large_, [&](const Block& each) { return &each == &block; });
    answer = {};
  }
  answer.block->is_lent = true;
  answer.block->has_finished = false;
  return answer;
}

void StreamBlocks::finish(Block& block, Stream stream) noexcept {
  if (block.pool != nullptr) api_.release_in_order(block.memory, stream);
  try {
    device_.record(block.event, stream);
    block.is_tracked = true;
  } catch (const std::exception&) {
    block.is_tracked = false;
  }
}

bool StreamBlocks::has_block_for(const Demand& demand, Stream stream) const {
  const Caller caller{stream, device_.context(), api_.stream_id(stream)};
  return std::ranges::any_of(large_, [&](const Block& each) {
    return !each.is_lent && caller.owns(each) && each.bytes >= demand.wanted();
  });
}

std::size_t StreamBlocks::large_bytes() const { return bytes_of(large_); }

bool StreamBlocks::shrink_to(std::size_t large) {
  drop_if(large_, [&](Block& each) { return large_bytes() > large && see_if_finished(each); });
  while (large_bytes() > large) {
    Block* const block = largest_of(large_, [](Block& each) { return !each.is_lent; });
    if (block == nullptr) return false;
    if (!see_if_finished(*block)) device_.wait_on_host(block->event);
    drop_if(large_, [&](const Block& each) { return &each == block; });
  }
  return true;
}

bool StreamBlocks::drop_idle() noexcept {
  const Clock::time_point now = Clock::now();
  // Events are asked last, since the program may be resetting the GPU. It seldom comes to that.
  drop_if(large_, [&](Block& each) {
    return now - each.last_used > kRest && (api_.trim(each.pool) == 0 || see_if_finished(each));
  });
  bool is_left = !large_.empty();
  for (const Block& each : dropped_)
    is_left = (each.pool != nullptr && api_.trim(each.pool) != 0) || is_left;
  return is_left;
}

}  // namespace fastgemm
