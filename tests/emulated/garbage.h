// What a race with TMA or wgmma gives. It is finite in every type, since kernels that meet NaN
// compute the result again by other instructions, which would hide the race.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

namespace fastgemm::emulation {

inline constexpr std::uint32_t kGarbageWord = 0x47474747;
inline constexpr auto kGarbageVector = std::bit_cast<std::array<std::byte, 16>>(
    std::array{kGarbageWord, kGarbageWord, kGarbageWord, kGarbageWord});

}  // namespace fastgemm::emulation
