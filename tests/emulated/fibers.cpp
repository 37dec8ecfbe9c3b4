#undef _FORTIFY_SOURCE  // it forbids jumps between stacks
#include "emulated/fibers.h"

#include <ucontext.h>

#include <algorithm>
#include <array>
#include <csetjmp>
#include <memory>
#include <mutex>
#include <stdexcept>

#include "tile/lane_maps.h"

namespace fastgemm::emulation {
namespace {

constexpr std::size_t kStackBytes = std::size_t{64} << 10;
constexpr std::size_t kSharedGuardBytes = std::size_t{16} << 10;
constexpr std::byte kPoison{0xff};

// ucontext makes a system call at each switch, so it only starts fibers, and _longjmp switches.
[[gnu::noinline]] void switch_fiber(std::jmp_buf& from, std::jmp_buf& to) {
  if (_setjmp(from) == 0) _longjmp(to, 1);  // NOLINT(cert-err52-cpp)
}

struct Barrier {
  int expected = 0;
  int arrived = 0;
  unsigned phase = 0;

  void open_if_complete() {
    if (arrived == 0 || arrived != expected) return;
    arrived = 0;
    ++phase;
  }
};

struct Fiber {
  Thread thread;
  std::jmp_buf resume{};
  std::array<Barrier*, 3> barriers{};  // by Scope
  const Barrier* waits_at = nullptr;
  unsigned waits_in_phase = 0;
  bool finished = false;
  std::unique_ptr<std::byte[]> stack{new std::byte[kStackBytes]};

  bool runnable() const {
    return !finished && (waits_at == nullptr || waits_at->phase != waits_in_phase);
  }
};

struct Warp {
  Barrier barrier;
  Offer offers[2][kWarpSize];  // by phase, since a lane may offer again while others still read
};

struct NamedBarrier {
  Barrier barrier;
  std::array<bool, 2> votes{};  // by phase, since a thread may vote again while others still read
};

struct Block {
  Barrier barrier;
  std::vector<std::byte> shared;
  std::array<NamedBarrier, 16> named{};
};

struct Machine {
  const Grid* grid = nullptr;
  const std::function<void()>* kernel = nullptr;
  std::deque<Fiber> fibers;
  std::vector<Warp> warps;
  std::vector<Block> blocks;
  Barrier cluster;
  std::jmp_buf scheduler{};
  std::size_t running = 0;
} machine;

// A fiber is made once, and runs a thread each time that it is scheduled after finishing one.
[[noreturn]] void fiber_main() {
  Fiber& fiber = machine.fibers.back();
  while (true) {
    switch_fiber(fiber.resume, machine.scheduler);
    (*machine.kernel)();
    fiber.finished = true;
    for (Barrier* barrier : fiber.barriers) {
      --barrier->expected;
      barrier->open_if_complete();
    }
  }
}

[[gnu::noinline]] void add_fiber() {
  static ucontext_t start;
  getcontext(&start);
  start.uc_stack = {machine.fibers.emplace_back().stack.get(), 0, kStackBytes};
  makecontext(&start, fiber_main, 0);
  if (_setjmp(machine.scheduler) == 0) setcontext(&start);
}

void start_cluster(const Grid& grid, std::int64_t first_block) {
  const auto threads = static_cast<std::size_t>(grid.threads);
  const std::size_t count = threads * static_cast<std::size_t>(grid.cluster);
  while (machine.fibers.size() < count) add_fiber();
  machine.warps.assign(count / kWarpSize, {{kWarpSize}, {}});
  machine.blocks.assign(
      static_cast<std::size_t>(grid.cluster),
      {{grid.threads},
       std::vector(static_cast<std::size_t>(grid.shared_bytes) + kSharedGuardBytes, kPoison)});
  machine.cluster = {static_cast<int>(count)};
  for (std::size_t i = 0; i < count; ++i) {
    Fiber& fiber = machine.fibers[i];
    const auto rank = static_cast<int>(i / threads);
    fiber.thread = {
        {static_cast<unsigned>(i % threads)}, {static_cast<unsigned>(first_block + rank)}, rank};
    fiber.barriers = {&machine.warps[i / kWarpSize].barrier, &machine.blocks[i / threads].barrier,
                      &machine.cluster};
    fiber.waits_at = nullptr;
    fiber.finished = false;
  }
}

// Returns whether any of its lanes could run.
bool step_warp(std::size_t warp) {
  bool ran = false;
  for (std::size_t i = warp * kWarpSize; i < (warp + 1) * kWarpSize; ++i) {
    if (!machine.fibers[i].runnable()) continue;
    machine.running = i;
    switch_fiber(machine.scheduler, machine.fibers[i].resume);
    ran = true;
  }
  return ran;
}

void finish_cluster() {
  while (machine.cluster.expected != 0) {
    bool ran = false;
    for (std::size_t warp = 0; warp < machine.warps.size(); ++warp) {
      while (step_warp(warp)) ran = true;
    }
    if (!ran) {
      machine.fibers.clear();
      throw std::logic_error("emulated threads wait at different barriers");
    }
  }
  for (const Block& block : machine.blocks) {
    if (std::count(block.shared.end() - kSharedGuardBytes, block.shared.end(), kPoison) !=
        kSharedGuardBytes) {
      throw std::logic_error("an emulated kernel wrote past its shared memory");
    }
  }
}

NamedBarrier& named_barrier(int number, int threads) {
  NamedBarrier& named = machine.blocks[static_cast<std::size_t>(current_thread().rank)].named.at(
      static_cast<std::size_t>(number));
  if (named.barrier.arrived == 0) named.votes[named.barrier.phase % 2] = false;
  named.barrier.expected = threads;
  return named;
}

void arrive(Barrier& barrier) {
  ++barrier.arrived;
  barrier.open_if_complete();
}

void wait(Barrier& barrier) {
  Fiber& fiber = machine.fibers[machine.running];
  fiber.waits_at = &barrier;
  fiber.waits_in_phase = barrier.phase;
  arrive(barrier);
  switch_fiber(fiber.resume, machine.scheduler);
}

}  // namespace

Thread& current_thread() { return machine.fibers[machine.running].thread; }

const Grid& current_grid() { return *machine.grid; }

std::byte* shared_memory_of(int rank) {
  return machine.blocks[static_cast<std::size_t>(rank)].shared.data();
}

void synchronize(Scope scope) {
  wait(*machine.fibers[machine.running].barriers[static_cast<std::size_t>(scope)]);
}

void arrive_at(int barrier, int threads) { arrive(named_barrier(barrier, threads).barrier); }

bool wait_at(int barrier, int threads, bool vote) {
  NamedBarrier& named = named_barrier(barrier, threads);
  bool& any = named.votes[named.barrier.phase % 2];
  any |= vote;
  wait(named.barrier);
  return any;
}

const Offer* exchange(const Offer& mine) {
  Warp& warp = machine.warps[machine.running / kWarpSize];
  Offer* const offers = warp.offers[warp.barrier.phase % 2];
  offers[machine.running % kWarpSize] = mine;
  synchronize(Scope::warp);
  return offers;
}

void run_grid(const Grid& grid, const std::function<void()>& kernel) {
  static std::mutex one_at_a_time;
  const std::lock_guard lock(one_at_a_time);
  machine.grid = &grid;
  machine.kernel = &kernel;
  for (std::int64_t block = 0; block < grid.blocks; block += grid.cluster) {
    start_cluster(grid, block);
    finish_cluster();
  }
}

}  // namespace fastgemm::emulation
