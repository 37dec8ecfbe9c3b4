#include "emulated/wgmma.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "emulated/garbage.h"
#include "emulated/shared_memory.h"

namespace fastgemm::emulation {
namespace {

constexpr int kMostColumns = 256;
constexpr std::uint32_t kVectorBytes = 16;

// Reads `rows` of an operand, from row `first` on, where the PTX manual says that a descriptor puts
// them. A K-major row is two vectors. A transposed vector is one k of eight rows.
std::vector<VectorRead> start_reading_rows(std::uint64_t descriptor, bool transposed,
                                           std::uint32_t first, std::uint32_t rows) {
  const auto bytes_at = [&](int bit) {
    return static_cast<std::uint32_t>(descriptor >> bit & 0x3fff) << 4;
  };
  const std::uint32_t start = bytes_at(0);
  const std::uint32_t leading_offset = bytes_at(16);
  const std::uint32_t stride_offset = bytes_at(32);
  require(descriptor >> 62 != 0 && (descriptor & 0x3fff'c000'c000'c000) == 0,
          "a descriptor has no swizzle, a base offset or a reserved bit");
  const std::uint32_t span = 256U >> (descriptor >> 62);

  std::vector<VectorRead> vectors;
  vectors.reserve(std::size_t{2} * rows);
  Block& block = current_block();
  for (std::uint32_t i = 2 * first; i < 2 * (first + rows); ++i) {
    const std::uint32_t slow = transposed ? i % 16 : i / 2;  // k, or the row
    const std::uint32_t along = (transposed ? i / 16 : i % 2) * kVectorBytes;
    const std::uint32_t address = start + slow / 8 * stride_offset + slow % 8 * span +
                                  (along >= span ? along / span * leading_offset : 0) +
                                  (along & (span - 1));
    vectors.push_back(start_reading(block, swizzled(address, span)));
  }
  return vectors;
}

void finish_reading_rows(const Block& block, std::vector<VectorRead>& vectors, bool transposed,
                         TensorRow* rows) {
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    finish_reading(block, vectors[i]);
    const std::byte* const bytes = vectors[i].bytes.data();
    if (!transposed) std::memcpy(&rows[i / 2][i % 2 * kVectorBytes], bytes, kVectorBytes);
    for (std::size_t row = 0; transposed && row < 8; ++row)
      std::memcpy(&rows[i / 16 * 8 + row][i % 16 * 2], bytes + 2 * row, 2);
  }
}

// Calls `body(in a lane's registers, held by the warp)` for each sum.
template <class Body>
void for_each_sum(HeldSums& held, Body body) {
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    auto* const registers = static_cast<std::uint32_t*>(held.of_lane[lane]);
    for (std::size_t i = 0; i < held.values.size() / kWarpSize; ++i)
      body(registers[i], held.values[place_of_sum(lane, i)]);
  }
}

auto find_sums(Warp& warp, const Wgmma& of_first_lane) {
  return std::ranges::find_if(
      warp.held_sums, [&](const HeldSums& held) { return held.of_lane[0] == of_first_lane.sums; });
}

const Thread& thread_of(const Offer& lane) { return *static_cast<const Thread*>(lane.pointer); }

// Starts the instruction that each lane issued as its number `index`.
PendingWgmma start(const Offer* lanes, std::size_t index) {
  Warp& warp = current_warp();
  const Wgmma& first = thread_of(lanes[0]).wgmmas[index];
  PendingWgmma pending{first, {}, {}, {}};
  HeldSums sums{};
  for (std::size_t lane = 0; lane < kWarpSize; ++lane) {
    const Wgmma& mine = thread_of(lanes[lane]).wgmmas[index];
    require(std::tie(mine.a_descriptor, mine.b_descriptor, mine.accumulates) ==
                std::tie(first.a_descriptor, first.b_descriptor, first.accumulates),
            "the lanes of a warp disagree on a wgmma instruction");
    put_fragment_of_a(pending.a_fragments, lane, mine.a_registers.data());
    sums.of_lane[lane] = mine.sums;
  }
  if (first.a_descriptor != 0) {
    const std::uint32_t place_in_warpgroup = current_thread().thread.x / kWarpSize % 4;
    pending.a = start_reading_rows(first.a_descriptor, first.a_is_transposed,
                                   place_in_warpgroup * kTensorRows, kTensorRows);
  }
  pending.b = start_reading_rows(first.b_descriptor, first.b_is_transposed, 0,
                                 static_cast<std::uint32_t>(first.columns));
  const auto count = static_cast<std::size_t>(first.columns) * kTensorRows;
  if (find_sums(warp, first) == warp.held_sums.end()) {
    sums.values.resize(count);
    for_each_sum(sums, [](std::uint32_t& in_lane, std::uint32_t& held) {
      held = std::exchange(in_lane, kGarbageWord);
    });
    warp.held_sums.push_back(std::move(sums));
  }
  HeldSums& held = *find_sums(warp, first);
  require(held.values.size() == count, "wgmma instructions of two shapes use the same sums");
  ++held.users;
  return pending;
}

void finish(const Block& block, Warp& warp, PendingWgmma& pending) {
  const Wgmma& instruction = pending.instruction;
  static TensorRows<kMostColumns> b;  // too large for a fiber's stack
  finish_reading_rows(block, pending.a, instruction.a_is_transposed, pending.a_fragments.data());
  finish_reading_rows(block, pending.b, instruction.b_is_transposed, b.data());
  const auto held = find_sums(warp, instruction);
  if (!instruction.accumulates) std::ranges::fill(held->values, 0);
  multiply_add(held->values.data(), {instruction.a_type, pending.a_fragments.data()},
               {instruction.b_type, b.data()}, instruction.columns, true);
  if (--held->users != 0) return;
  for_each_sum(*held, [](std::uint32_t& in_lane, std::uint32_t value) { in_lane = value; });
  warp.held_sums.erase(held);
}

}  // namespace

void issue_wgmma(const Wgmma& instruction) {
  Thread& thread = current_thread();
  require(instruction.columns % 8 == 0 && instruction.columns <= kMostColumns,
          "wgmma has no such shape");
  // Only sums that go from one instruction straight into the next need no fence.
  const auto holds_sums = [&](const HeldSums& held) {
    return held.of_lane[thread.thread.x % kWarpSize] == instruction.sums;
  };
  require(thread.has_wgmma_fence || (instruction.a_descriptor != 0 &&
                                     std::ranges::any_of(thread.warp->held_sums, holds_sums)),
          "wgmma uses registers with no fence before it");
  thread.wgmmas.push_back(instruction);
}

void commit_wgmma() {
  once_per_warp({{}, &current_thread()}, [](const Offer* lanes) {
    const std::size_t count = current_thread().wgmmas.size();
    for (int lane = 0; lane < kWarpSize; ++lane) {
      require(thread_of(lanes[lane]).wgmmas.size() == count,
              "the lanes of a warp issued different numbers of wgmma instructions");
    }
    std::vector<PendingWgmma>& group = current_warp().wgmma_groups.emplace_back();
    for (std::size_t index = 0; index < count; ++index) group.push_back(start(lanes, index));
    current_warp().wgmmas_issued += static_cast<int>(count);
  });
  current_thread().wgmmas.clear();
  current_thread().has_wgmma_fence = false;
}

void wait_for_wgmma(int pending) {
  Warp& warp = current_warp();
  if (std::ssize(warp.wgmma_groups) <= pending) return synchronize(Scope::warp);
  const std::uint8_t phase = warp.wgmma_done.phase;
  once_per_warp({{static_cast<std::uint32_t>(pending)}, nullptr}, [](const Offer* lanes) {
    defer(current_warp().wgmma_done, [&block = current_block(), &warp = current_warp(),
                                      left = lanes[0].words[0]] {
      for (auto& groups = warp.wgmma_groups; groups.size() > left; groups.erase(groups.begin())) {
        for (PendingWgmma& each : groups.front()) finish(block, warp, each);
      }
      ++warp.wgmma_done.phase;
    });
  });
  wait_for(warp.wgmma_done, phase);
}

}  // namespace fastgemm::emulation
