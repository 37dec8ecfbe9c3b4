// Runs a CUDA grid on the CPU, one cluster at a time, with a fiber for each thread.
//
// Each warp runs as far as it can before the next one starts, and asynchronous work ends only when
// no thread can go on. So a missing barrier or wait shows as a wrong result.
#pragma once

#include <functional>

#include "emulated/machine.h"

namespace fastgemm::emulation {

// Waits until the signal has left this phase.
void wait_for(Signal& signal, std::uint8_t phase);

enum class Scope : std::uint8_t { warp, block, cluster };
void synchronize(Scope scope);

// A block's named barriers. `wait_at` returns whether any thread voted true.
void arrive_at(int barrier, int threads);
bool wait_at(int barrier, int threads, bool vote);

// Waits for the whole warp, and returns its 32 offers.
const Offer* exchange(const Offer& mine);

// Waits for the whole warp, and calls `instruction` once with its 32 offers before any lane goes
// on.
void once_per_warp(const Offer& mine, void (*instruction)(const Offer* lanes));

// Runs `work`, which may change `signal`, when no thread can go on. Work for which some thread
// waits comes first.
void defer(const Signal& signal, std::function<void()> work);

// Throws if the threads deadlock or fault.
void run_grid(const Grid& grid, const std::function<void()>& kernel);

}  // namespace fastgemm::emulation
