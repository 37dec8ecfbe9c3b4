#include "scratch/scratch.h"

#include <memory>

namespace fastgemm {

template <class Blocks>
Scratch::Result Scratch::run_in(Blocks& blocks, typename Blocks::Block& block, const Demand& demand,
                                Stream stream) {
  const auto give_back = [&](typename Blocks::Block* lent) {
    blocks.finish(*lent, stream);
    const std::lock_guard lock(mutex_);
    lent->is_lent = false;
    block_returned_.notify_all();
  };
  const std::unique_ptr<typename Blocks::Block, decltype(give_back)> lent(&block, give_back);
  const Plan plan = cut_to_fit(demand.plan, demand.problem, demand.gpu, block.bytes);
  device_.run(demand.problem, plan, block.memory, stream);
  return {plan};
}

Scratch::Result Scratch::run_on_stream(const Demand& demand, Stream stream, std::size_t cap,
                                       std::size_t raised_cap) {
  const std::size_t small = StreamBlocks::small_bytes(cap);
  std::unique_lock lock(mutex_);
  if (raised_cap > cap && demand.wanted() > cap / 4) {
    // To ask what is free can take longer than the product, so only a call that may take more asks.
    if (!of_streams_.has_block_for(demand, stream))
      quarter_of_free_ = (device_.free_bytes() + of_streams_.large_bytes()) / 4;
    cap = std::clamp(quarter_of_free_, cap, raised_cap);
  }
  StreamBlocks::Answer answer;
  block_returned_.wait(lock, [&] {
    answer = of_streams_.take(demand, stream, small, minus(cap, small + of_graphs_.bytes()));
    return !answer.must_wait;
  });
  lock.unlock();
  if (answer.block == nullptr) return {{}, answer.available};
  if (answer.block->pool != nullptr) idle_thread_.wake();
  return run_in(of_streams_, *answer.block, demand, stream);
}

// Graphs keep their memory for long, so they leave a quarter of the cap to streams.
Scratch::Result Scratch::run_in_graph(const Demand& demand, Stream stream, std::size_t cap) {
  std::unique_lock lock(mutex_);
  GraphBlocks::Choice choice;
  block_returned_.wait(lock, [&] {
    choice = of_graphs_.choose(demand, stream, cap / 4 * 3);
    const std::size_t others = StreamBlocks::small_bytes(cap) + of_graphs_.bytes() + choice.bytes;
    return choice.bytes == 0 || of_streams_.shrink_to(minus(cap, others + kPoolGranule));
  });
  if (choice.bytes != 0) choice.block = of_graphs_.add(choice.bytes, stream);
  if (choice.block == nullptr) return {{}, choice.available};
  choice.block->is_lent = true;
  lock.unlock();
  return run_in(of_graphs_, *choice.block, demand, stream);
}

Scratch::Result Scratch::run(const Problem& problem, const Plan& plan, Stream stream,
                             std::optional<std::size_t> cap) {
  const Demand demand{problem, plan, device_.profile()};
  const std::size_t usual_cap = cap.value_or(kDefaultWorkspaceLimit);
  if (device_.is_capturing(stream)) return run_in_graph(demand, stream, usual_cap);
  return run_on_stream(demand, stream, usual_cap, cap.value_or(default_cap_for(problem)));
}

bool Scratch::drop_idle() {
  const std::lock_guard lock(mutex_);
  of_graphs_.drop_gone();
  return of_streams_.drop_idle();
}

}  // namespace fastgemm
