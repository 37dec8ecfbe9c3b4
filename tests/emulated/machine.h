// The state of the emulated GPU: the threads, warps and blocks of the one cluster that is running.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "emulated/tensor_core.h"
#include "kernels/launch.h"
#include "tile/lane_maps.h"

namespace fastgemm::emulation {

// Fills memory whose contents a kernel must not rely on. In every floating type it is NaN.
inline constexpr int kPoison = 0xff;

struct Index {
  unsigned x;
};

// What threads wait for: they can go on once the phase changes.
struct Signal {
  std::uint8_t phase = 0;
  std::uint8_t awaited = 0;
};

struct Barrier {
  int expected = 0;
  int arrived = 0;
  Signal signal{};
  std::array<bool, 2> votes{};  // by phase, since a thread may vote again while others still read
};

struct PendingCopy {
  void* to;
  const void* from;
  int bytes;
  int width;  // what the bytes leave of it becomes zero
};

// 16 bytes that an asynchronous instruction reads from shared memory, as they were at its start.
struct VectorRead {
  std::array<std::byte, 16> bytes;
  std::uint32_t address;
};

struct PendingStore {
  VectorRead from;
  std::byte* to;
};

// One lane's part of a wgmma instruction.
struct Wgmma {
  void* sums;
  int columns;
  bool accumulates;
  TensorType a_type;
  TensorType b_type;
  std::uint64_t a_descriptor;  // 0 if A is in registers
  std::uint64_t b_descriptor;
  bool a_is_transposed = false;
  bool b_is_transposed = false;
  std::array<std::uint32_t, 4> a_registers{};
};

// A warp's part of a wgmma instruction that was committed, and is not finished.
struct PendingWgmma {
  Wgmma instruction;  // lane 0's
  TensorRows<kTensorRows> a_fragments;
  std::vector<VectorRead> a;
  std::vector<VectorRead> b;
};

// The sums that pending instructions hold in place of the lanes.
struct HeldSums {
  std::array<void*, kWarpSize> of_lane;
  std::vector<std::uint32_t> values;
  int users = 0;
};

// What each lane brings to a warp-wide instruction.
struct Offer {
  std::uint32_t words[6];
  const void* pointer;
};

struct Block {
  Barrier barrier;
  std::array<Barrier, 16> named{};
  std::byte* shared = nullptr;
  std::byte* async_shared = nullptr;  // what TMA and wgmma see of it; see shared_memory.h
  bool has_proxy_fence = false;       // that has not taken effect yet
  bool has_unpublished_mbarriers = false;
  int transfers = 0;  // by TMA, that still use the shared memory
};

struct Warp {
  Barrier barrier{kWarpSize};
  // By phase, since a lane may offer again while others still read.
  Offer offers[2][kWarpSize];
  std::vector<std::vector<PendingWgmma>> wgmma_groups;
  std::vector<HeldSums> held_sums;
  Signal wgmma_done;
  int wgmmas_issued = 0;
};

struct Thread {
  Index thread{};
  Index block{};
  int rank = 0;  // of its block in the cluster
  Warp* warp = nullptr;
  std::vector<std::vector<PendingCopy>> copies;  // in groups; the last is still open
  std::vector<std::vector<PendingStore>> stores;
  std::vector<Wgmma> wgmmas;  // that are not committed yet
  bool has_wgmma_fence = false;
};

struct Machine {
  const Grid* grid = nullptr;
  Thread* thread = nullptr;  // the one that is running
  std::vector<Warp> warps;
  std::vector<Block> blocks;
  Barrier cluster;
};
inline constinit Machine machine;

inline Thread& current_thread() { return *machine.thread; }
inline Warp& current_warp() { return *machine.thread->warp; }
inline Block& current_block() { return machine.blocks[machine.thread->rank]; }
inline const Grid& current_grid() { return *machine.grid; }

// Ends the launch with this message, where the GPU would fault, hang or do something undefined.
[[noreturn]] void fault(const char* message);

inline void require(bool holds, const char* otherwise) {
  if (!holds) fault(otherwise);
}

}  // namespace fastgemm::emulation
