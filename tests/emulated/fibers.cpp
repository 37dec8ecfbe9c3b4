#include "emulated/fibers.h"

#include <algorithm>
#include <list>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "emulated/context.h"
#include "emulated/shared_memory.h"

namespace fastgemm::emulation {
namespace {

constexpr std::size_t kStackBytes = std::size_t{64} << 10;
constexpr std::size_t kWarpsPerWarpgroup = 4;

constexpr Signal kNever;

struct Fiber {
  const Signal* waits_for = nullptr;
  std::uint8_t waits_in_phase = 0;
  Context context{};
  Thread thread;
  std::unique_ptr<std::byte[]> stack;

  bool runnable() const { return waits_for == nullptr || waits_for->phase != waits_in_phase; }
};

struct Deferred {
  const Signal* signal;
  std::function<void()> work;
};

struct Scheduler {
  const std::function<void()>* kernel = nullptr;
  std::vector<std::unique_ptr<Fiber>> fibers;
  std::size_t running = 0;
  std::list<Deferred> deferred;
  std::exception_ptr failure;
  Context context{};
} scheduler;

Fiber& running_fiber() { return *scheduler.fibers[scheduler.running]; }

// The first lane of the warp that can run, from `lane` on; or else null.
Fiber* choose_lane(std::size_t warp, std::size_t lane) {
  for (std::size_t i = warp * kWarpSize + lane; i < (warp + 1) * kWarpSize; ++i) {
    Fiber& fiber = *scheduler.fibers[i];
    if (!fiber.runnable()) continue;
    scheduler.running = i;
    machine.thread = &fiber.thread;
    fiber.waits_for = nullptr;
    return &fiber;
  }
  return nullptr;
}

// Lanes take turns in order, for as long as any of the warp's can run.
[[gnu::always_inline]] inline void yield(const Signal& signal, std::uint8_t phase) {
  Fiber& fiber = running_fiber();
  fiber.waits_for = &signal;
  fiber.waits_in_phase = phase;
  const std::size_t warp = scheduler.running / kWarpSize;
  Fiber* next = choose_lane(warp, scheduler.running % kWarpSize + 1);
  if (next == nullptr) {
    apply_proxy_fence(current_block());
    next = choose_lane(warp, 0);
  }
  if (next != &fiber)
    fastgemm_switch_context(fiber.context, next != nullptr ? next->context : scheduler.context);
}

void open_if_complete(Barrier& barrier) {
  if (barrier.arrived == 0 || barrier.arrived != barrier.expected) return;
  barrier.arrived = 0;
  ++barrier.signal.phase;
}

void arrive(Barrier& barrier) {
  ++barrier.arrived;
  open_if_complete(barrier);
}

void wait(Barrier& barrier) {
  const std::uint8_t phase = barrier.signal.phase;
  arrive(barrier);
  yield(barrier.signal, phase);
}

void end_thread() {
  Block& block = current_block();
  require(current_thread().wgmmas.empty() && current_warp().wgmma_groups.empty(),
          "a thread ended before its wgmma instructions");
  for (Barrier* barrier : {&current_warp().barrier, &block.barrier, &machine.cluster}) {
    --barrier->expected;
    open_if_complete(*barrier);
  }
  require(block.barrier.expected != 0 || block.transfers == 0,
          "a block ended while TMA still used its shared memory");
}

// A fiber is made once, and runs a thread each time that it is scheduled after finishing one.
[[noreturn]] void fiber_main() {
  Fiber& fiber = running_fiber();
  while (true) {
    try {
      (*scheduler.kernel)();
      end_thread();
    } catch (...) {
      scheduler.failure = std::current_exception();
    }
    if (scheduler.failure) fastgemm_switch_context(fiber.context, scheduler.context);
    yield(kNever, kNever.phase);
  }
}

void add_fiber() {
  // Stacks of one size would all compete for the same few sets of the CPU's cache.
  const std::size_t bytes = kStackBytes + scheduler.fibers.size() % kWarpSize * 64 + 320;
  Fiber& fiber = *scheduler.fibers.emplace_back(std::make_unique<Fiber>());
  fiber.stack = std::make_unique_for_overwrite<std::byte[]>(bytes);
  make_context(fiber.context, {fiber.stack.get(), bytes}, fiber_main);
}

void start_cluster(const Grid& grid, std::int64_t first_block) {
  const auto threads = static_cast<std::size_t>(grid.threads);
  const std::size_t count = threads * static_cast<std::size_t>(grid.cluster);
  while (scheduler.fibers.size() < count) add_fiber();
  machine.warps.assign(count / kWarpSize, {});
  machine.blocks.assign(static_cast<std::size_t>(grid.cluster), {{grid.threads}});
  machine.cluster = {static_cast<int>(count)};
  allocate_shared_memory();
  for (std::size_t i = 0; i < count; ++i) {
    Thread& thread = scheduler.fibers[i]->thread;
    thread.rank = static_cast<int>(i / threads);
    thread.thread = {static_cast<unsigned>(i % threads)};
    thread.block = {static_cast<unsigned>(first_block + thread.rank)};
    thread.warp = &machine.warps[i / kWarpSize];
    thread.copies.resize(1);
    thread.copies[0].clear();
    thread.has_wgmma_fence = false;
    scheduler.fibers[i]->waits_for = nullptr;
  }
}

// Returns whether any of its threads could run.
bool step_block(std::size_t rank) {
  const std::size_t warps = machine.warps.size() / machine.blocks.size();
  bool ran = false;
  for (std::size_t warp = rank * warps; warp < (rank + 1) * warps; ++warp) {
    Fiber* const fiber = choose_lane(warp, 0);
    if (fiber == nullptr) continue;
    fastgemm_switch_context(scheduler.context, fiber->context);
    if (scheduler.failure) std::rethrow_exception(std::exchange(scheduler.failure, nullptr));
    ran = true;
  }
  return ran;
}

// Until some thread may be able to go on.
void run_deferred_work() {
  while (true) {
    require(!scheduler.deferred.empty(), "threads wait for each other for ever");
    auto next = std::ranges::find_if(scheduler.deferred,
                                     [](const Deferred& each) { return each.signal->awaited; });
    if (next == scheduler.deferred.end()) next = scheduler.deferred.begin();
    const Deferred chosen = std::move(*next);
    scheduler.deferred.erase(next);
    const std::uint8_t phase = chosen.signal->phase;
    chosen.work();
    if (chosen.signal->phase != phase) return;
  }
}

void finish_cluster() {
  while (machine.cluster.expected != 0) {
    bool ran = false;
    for (std::size_t rank = 0; rank < machine.blocks.size(); ++rank) {
      while (step_block(rank)) ran = true;
    }
    if (!ran) run_deferred_work();
  }
  check_shared_memory_guards();
  const std::size_t warps = machine.warps.size() / machine.blocks.size();
  for (std::size_t i = 0; i < machine.warps.size(); ++i) {
    require(machine.warps[i].wgmmas_issued ==
                machine.warps[i - i % warps % kWarpsPerWarpgroup].wgmmas_issued,
            "the warps of a warpgroup issued different numbers of wgmma instructions");
  }
}

Barrier& named_barrier(int number, int threads) {
  Barrier& barrier = current_block().named.at(static_cast<std::size_t>(number));
  if (barrier.arrived == 0) barrier.votes[barrier.signal.phase % 2] = false;
  require(barrier.arrived == 0 || barrier.expected == threads,
          "threads disagree on a named barrier's count");
  barrier.expected = threads;
  return barrier;
}

Offer* make_offer(const Offer& mine) {
  Warp& warp = current_warp();
  Offer* const offers = warp.offers[warp.barrier.signal.phase % 2];
  offers[scheduler.running % kWarpSize] = mine;
  return offers;
}

}  // namespace

void fault(const char* message) { throw std::logic_error(std::string("emulated GPU: ") + message); }

void wait_for(Signal& signal, std::uint8_t phase) {
  if (signal.phase != phase) return;
  signal.awaited = 1;
  yield(signal, phase);
  signal.awaited = 0;
}

void synchronize(Scope scope) {
  if (scope == Scope::warp) return wait(current_warp().barrier);
  wait(scope == Scope::block ? current_block().barrier : machine.cluster);
}

void arrive_at(int barrier, int threads) { arrive(named_barrier(barrier, threads)); }

bool wait_at(int barrier, int threads, bool vote) {
  Barrier& named = named_barrier(barrier, threads);
  bool& any = named.votes[named.signal.phase % 2];
  any |= vote;
  wait(named);
  return any;
}

const Offer* exchange(const Offer& mine) {
  const Offer* const offers = make_offer(mine);
  wait(current_warp().barrier);
  return offers;
}

void once_per_warp(const Offer& mine, void (*instruction)(const Offer* lanes)) {
  Barrier& barrier = current_warp().barrier;
  require(barrier.expected == kWarpSize, "a warp-wide instruction lacks some lanes");
  const Offer* const offers = make_offer(mine);
  if (barrier.arrived == kWarpSize - 1) instruction(offers);
  wait(barrier);
}

void defer(const Signal& signal, std::function<void()> work) {
  scheduler.deferred.push_back({&signal, std::move(work)});
}

void run_grid(const Grid& grid, const std::function<void()>& kernel) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  require(grid.blocks % grid.cluster == 0, "the grid is not a whole number of clusters");
  machine.grid = &grid;
  scheduler.kernel = &kernel;
  try {
    for (std::int64_t block = 0; block < grid.blocks; block += grid.cluster) {
      start_cluster(grid, block);
      finish_cluster();
    }
  } catch (...) {
    // They stand in the middle of the kernel.
    scheduler.fibers.clear();
    scheduler.deferred.clear();
    throw;
  }
}

}  // namespace fastgemm::emulation
