// Tests the emulation itself: a small Hopper kernel is right, and each mistake in it is noticed.
#include <doctest/doctest.h>

#include <random>
#include <stdexcept>

#include "kernels/ptx/cluster.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/ptx/tma.cuh"
#include "kernels/ptx/wgmma.cuh"

namespace fastgemm::testing {
namespace {

TEST_SUITE_BEGIN("emulation");

enum class Mistake : std::uint8_t {
  none,
  no_init_fence,
  no_cluster_sync,
  no_wait_for_empty,
  no_wait_for_full,
  too_few_bytes,
  too_many_bytes,
  no_wgmma_fence,
  no_commit,
  no_wait_for_wgmma,
  early_release,
  wrong_swizzle,
  wrong_stride,
  early_exit,
  no_proxy_fence,
  no_sync_before_store,
  no_wait_for_store,
  count,
};

// Two blocks each multiply 64 rows of A by all of B, through a ring of one stage. TMA sees the
// bytes as pairs.
constexpr int kRows = 64;
constexpr int kColumns = 32;
constexpr int kSteps = 3;
constexpr int kDepth = kSteps * kSwizzleBytes;
constexpr int kConsumerWarps = 4;

struct Shared {
  std::byte a[kRows * kSwizzleBytes];
  std::byte b[kColumns * kSwizzleBytes];
  std::byte c[kConsumerWarps][16 * kSwizzleBytes];
  ptx::Barrier full;
  ptx::Barrier empty;
};

template <class T>
struct Pipeline {
  TensorMap a;
  TensorMap b;
  TensorMap c;
  Mistake mistake;

  bool avoids(Mistake one) const { return mistake != one; }

  void produce(Shared& shared, int rank) const {
    int bytes = sizeof shared.a + sizeof shared.b;
    if (!avoids(Mistake::too_few_bytes)) bytes = sizeof shared.a;
    if (!avoids(Mistake::too_many_bytes)) bytes += 16;
    for (int step = 0; step < kSteps; ++step) {
      if (avoids(Mistake::no_wait_for_empty)) shared.empty.wait(step % 2 ^ 1);
      shared.full.arrive_expecting(bytes);
      ptx::load_box(shared.a, a, {step * 64, rank * kRows, 0}, shared.full, false);
      ptx::multicast_box(shared.b + rank * sizeof shared.b / 2, b,
                         {step * 64, rank * kColumns / 2, 0}, shared.full, false);
    }
    if (avoids(Mistake::early_exit)) shared.empty.wait(kSteps % 2 ^ 1);
  }

  std::uint64_t describe(const std::byte* rows) const {
    const std::uint64_t right = wgmma_descriptor(ptx::shared_address(rows), 0);
    if (!avoids(Mistake::wrong_swizzle)) return right ^ std::uint64_t{3} << 62;
    return avoids(Mistake::wrong_stride) ? right : right - (std::uint64_t{32} << 32);
  }

  void consume(Shared& shared, int lane, std::int32_t (&sums)[kColumns / 2]) const {
    const auto release = [&] {
      if (lane < 2) shared.empty.arrive_in_block(lane);
    };
    for (int step = 0; step < kSteps; ++step) {
      if (avoids(Mistake::no_wait_for_full)) shared.full.wait(step % 2);
      if (avoids(Mistake::no_wgmma_fence)) ptx::begin_wgmma();
      for (int l = 0; l < kSwizzleBytes; l += 32)
        ptx::wgmma<T>(sums, describe(shared.a + l), describe(shared.b + l), step + l != 0);
      if (avoids(Mistake::no_commit)) ptx::commit_wgmma();
      if (!avoids(Mistake::early_release)) release();
      if (avoids(Mistake::no_wait_for_wgmma) || step != 1) ptx::finish_wgmma(sums);
      if (avoids(Mistake::early_release)) release();
    }
  }

  void store(std::byte* patch, int lane, int row, const std::int32_t (&sums)[kColumns / 2]) const {
    const bool is_elected = ptx::elect_one_lane();
    for (int i = 0; i < kColumns / 2; ++i) {
      const Position at = accumulator_position(lane, i);
      std::memcpy(patch + SwizzledLayout<4, 16>::offset(at.row, at.col), &sums[i], 4);
    }
    if (avoids(Mistake::no_proxy_fence)) ptx::fence_proxy_async();
    if (avoids(Mistake::no_sync_before_store)) __syncwarp();
    if (avoids(Mistake::no_sync_before_store) ? is_elected : lane == 0)
      ptx::store_box(c, {0, row, 0}, patch, false);
    if (avoids(Mistake::no_wait_for_store)) ptx::wait_for_stores<0>();
  }

  void operator()() const {
    auto& shared = *reinterpret_cast<Shared*>(ptx::shared_memory());
    const int warp = ptx::warp_index();
    const auto lane = static_cast<int>(threadIdx.x % kWarpSize);
    if (threadIdx.x == 0) {
      shared.full.init(1);
      shared.empty.init(2 * kConsumerWarps);
      if (avoids(Mistake::no_init_fence)) ptx::Barrier::publish();
    }
    avoids(Mistake::no_cluster_sync) ? ptx::sync_cluster() : __syncthreads();
    if (warp == kConsumerWarps) {
      if (ptx::elect_one_lane()) produce(shared, ptx::cluster_rank());
      return;
    }
    std::int32_t sums[kColumns / 2] = {};
    consume(shared, lane, sums);
    store(shared.c[warp], lane, ptx::cluster_rank() * kRows + 16 * warp, sums);
  }
};

template <class T>
std::vector<T> random_bytes(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::vector<T> values(count);
  std::ranges::generate(values, [&] { return static_cast<T>(random()); });
  return values;
}

template <class T>
std::int32_t dot(const T* a, const T* b, int depth) {
  std::int32_t sum = 0;
  for (int l = 0; l < depth; ++l) sum += a[l] * b[l];
  return sum;
}

template <class T>
bool pipeline_is_right(Mistake mistake) {
  const auto a = random_bytes<T>(2 * kRows * kDepth, 1);
  const auto b = random_bytes<T>(kColumns * kDepth, 2);
  std::vector<std::int32_t> c(2 * kRows * kColumns);
  const auto map = [](const void* data, Format format, int rows, int length, int box_rows) {
    return make_tensor_map({data, format, {rows, length}, length, 0, 1}, box_rows);
  };
  const Pipeline<T> kernel{map(a.data(), Format::f16, 2 * kRows, kDepth / 2, kRows),
                           map(b.data(), Format::f16, kColumns, kDepth / 2, kColumns / 2),
                           map(c.data(), Format::f32, 2 * kRows, kColumns, 16), mistake};
  try {
    emulation::run_grid({2, (kConsumerWarps + 1) * kWarpSize, sizeof(Shared), 2}, kernel);
  } catch (const std::logic_error&) {
    return false;
  }
  for (std::size_t i = 0; i < c.size(); ++i) {
    if (c[i] != dot(&a[i / kColumns * kDepth], &b[i % kColumns * kDepth], kDepth)) return false;
  }
  return true;
}

TEST_CASE("a pipeline of TMA and wgmma is right, unless it has any one mistake") {
  for (int mistake = 1; mistake < static_cast<int>(Mistake::count); ++mistake) {
    CAPTURE(mistake);
    CHECK_FALSE(pipeline_is_right<std::uint8_t>(static_cast<Mistake>(mistake)));
  }
  CHECK(pipeline_is_right<std::uint8_t>(Mistake::none));
  CHECK(pipeline_is_right<std::int8_t>(Mistake::none));
}

TEST_CASE("mma.sync multiplies signed bytes by unsigned ones") {
  const auto a = random_bytes<std::int8_t>(16 * 32, 3);
  const auto b = random_bytes<std::uint8_t>(8 * 32, 4);
  std::int32_t sums[kWarpSize][4] = {};
  emulation::run_grid({1, kWarpSize}, [&] {
    const unsigned lane = threadIdx.x;
    const auto word = [&](const auto& matrix, unsigned down, unsigned across) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, &matrix[(lane / 4 + down) * 32 + lane % 4 * 4 + across], sizeof bits);
      return bits;
    };
    const std::uint32_t fragment[] = {word(a, 0, 0), word(a, 8, 0), word(a, 0, 16), word(a, 8, 16)};
    emulation::mma(sums[lane], emulation::TensorType::s8, fragment, emulation::TensorType::u8,
                   word(b, 0, 0), word(b, 0, 16));
  });
  for (int i = 0; i < kWarpSize * 4; ++i) {
    const Position at = accumulator_position(i / 4, i % 4);
    std::int32_t expected = 0;
    for (int l = 0; l < 32; ++l) expected += a[at.row * 32 + l] * b[at.col * 32 + l];
    CHECK(sums[i / 4][i % 4] == expected);
  }
}

// Of bit patterns that `mask` keeps, so that terms are of any size, or of nearly one.
template <class T>
int count_differences_from_plain_sum(std::uint32_t mask, std::uint32_t set, unsigned seed) {
  constexpr int kCount = 32 / sizeof(T);
  constexpr int kSide = emulation::kTensorRows;
  auto words = random_bytes<std::uint32_t>(2 * kSide * 8, seed);
  for (std::uint32_t& word : words) word = (word & mask) | set;
  emulation::TensorRows<2 * kSide> rows{};
  std::memcpy(rows.data(), words.data(), sizeof rows);
  float values[2 * kSide][kCount];
  for (int i = 0; i < 2 * kSide; ++i) {
    std::ranges::transform(std::bit_cast<std::array<T, kCount>>(rows[i]), values[i],
                           [](T value) { return widen(value); });
  }
  constexpr emulation::TensorType kType = emulation::tensor_type_of<T>();
  std::vector<std::uint32_t> sums(kSide * kSide);
  int differences = 0;
  for (int turn = 0; turn < 2; ++turn) {
    const std::vector<std::uint32_t> before = sums;
    emulation::multiply_add(sums.data(), {kType, rows.data()}, {kType, &rows[kSide]}, kSide);
    for (int i = 0; i < kSide * kSide; ++i) {
      const float plain = emulation::tensor_core_sum<kCount>(
          std::bit_cast<float>(before[i]), values[i % kSide], values[kSide + i / kSide]);
      const bool both_nan = std::isnan(plain) && std::isnan(std::bit_cast<float>(sums[i]));
      differences += both_nan || sums[i] == std::bit_cast<std::uint32_t>(plain) ? 0 : 1;
    }
  }
  return differences;
}

TEST_CASE("the vectorised tensor core gives the bits of the plain one") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    for (const auto& [mask, set] : {std::pair{~0U, 0U},
                                    {0x81ff81ffU, 0x3c003c00U},
                                    {0x80ff80ffU, 0U},
                                    {0x80008000U, 0U},
                                    {0x84008000U, 0x78003c00U}}) {
      CHECK(count_differences_from_plain_sum<Half>(mask, set, seed) == 0);
      CHECK(count_differences_from_plain_sum<BFloat16>(mask, set, seed) == 0);
      CHECK(count_differences_from_plain_sum<float>(mask & ~0x1fffU, set & ~0x1fffU, seed) == 0);
    }
  }
}

TEST_SUITE_END();

}  // namespace
}  // namespace fastgemm::testing
