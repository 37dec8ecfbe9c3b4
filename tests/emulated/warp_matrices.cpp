#include "emulated/warp_matrices.h"

#include <cmath>

#include "emulated/shared_memory.h"

namespace fastgemm::emulation {
namespace {

// Calls kInstruction once, with the `operands` of all lanes.
template <auto kInstruction, class Operands>
void run_for_warp(const Operands& operands) {
  once_per_warp({{}, &operands}, [](const Offer* offers) {
    std::array<const Operands*, kWarpSize> lanes{};
    for (std::size_t lane = 0; lane < lanes.size(); ++lane)
      lanes[lane] = static_cast<const Operands*>(offers[lane].pointer);
    kInstruction(lanes);
  });
}

template <class Operands>
using Lanes = std::array<const Operands*, kWarpSize>;

struct Mma {
  std::uint32_t* sums;
  const std::uint32_t* a;
  std::uint32_t b[2];
  TensorType a_type;
  TensorType b_type;
};

void multiply(const Lanes<Mma>& lanes) {
  constexpr int kColumns = 8;
  TensorRows<kTensorRows> a;
  TensorRows<kColumns> b;
  std::uint32_t sums[kTensorRows * kColumns];
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    const Mma& mine = *lanes[lane];
    put_fragment_of_a(a, lane, mine.a);
    put_words(b[lane / 4], lane, mine.b[0], mine.b[1]);
    for (std::size_t i = 0; i < 4; ++i) sums[place_of_sum(lane, i)] = mine.sums[i];
  }
  multiply_add(sums, {lanes[0]->a_type, a.data()}, {lanes[0]->b_type, b.data()}, kColumns);
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    for (std::size_t i = 0; i < 4; ++i) lanes[lane]->sums[i] = sums[place_of_sum(lane, i)];
  }
}

struct Mma64 {
  double* sums;
  const double* a;
  double b;
};

void multiply_doubles(const Lanes<Mma64>& lanes) {
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    for (std::size_t i = 0; i < 4; ++i) {
      double& sum = lanes[lane]->sums[i];
      const std::size_t column = lane % 4 * 2 + i % 2;
      for (std::size_t l = 0; l < 4; ++l)
        sum = std::fma(lanes[lane / 4 * 4 + l]->a[i / 2], lanes[4 * column + l]->b, sum);
    }
  }
}

struct Move {
  std::uint16_t* row;
  std::uint16_t* registers;
};

template <bool kLoads, bool kTransposed>
void move_matrices(const Lanes<Move>& lanes) {
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    require(shared_address_of(lanes[lane]->row) % 16 == 0,
            "a row of ldmatrix or stmatrix is not aligned to 16 bytes");
    for (std::size_t i = 0; i < 8; ++i) {
      const std::size_t row = lane / 4;
      const std::size_t column = lane % 4 * 2 + i % 2;
      std::uint16_t& in_memory =
          lanes[i / 2 * 8 + (kTransposed ? column : row)]->row[kTransposed ? row : column];
      std::uint16_t& in_register = lanes[lane]->registers[i];
      (kLoads ? in_register : in_memory) = kLoads ? in_memory : in_register;
    }
  }
}

template <bool kLoads>
void move(const void* row, const std::uint32_t* registers, bool transposed) {
  const auto halves = [](const void* at) {
    return static_cast<std::uint16_t*>(const_cast<void*>(at));
  };
  const Move mine{halves(row), halves(registers)};
  if (transposed) return run_for_warp<move_matrices<kLoads, true>>(mine);
  run_for_warp<move_matrices<kLoads, false>>(mine);
}

}  // namespace

void mma(void* sums, TensorType a_type, const std::uint32_t* a, TensorType b_type, std::uint32_t b0,
         std::uint32_t b1) {
  run_for_warp<multiply>(Mma{static_cast<std::uint32_t*>(sums), a, {b0, b1}, a_type, b_type});
}

void mma(double* sums, const double* a, double b) {
  run_for_warp<multiply_doubles>(Mma64{sums, a, b});
}

void load_matrices(std::uint32_t* to, const void* row, bool transposed) {
  move<true>(row, to, transposed);
}

void store_matrices(void* row, const std::uint32_t* from) { move<false>(row, from, false); }

}  // namespace fastgemm::emulation
