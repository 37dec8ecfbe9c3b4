// Computes what the guard could not prove, on FP64 tensor cores. It is always queued, and a block
// whose tile is not marked ends at once. It takes operands of any alignment as they are.
//
// Each sum runs over k in order, and a complex element is made of four real sums. So a result does
// not depend on where it lies in C, and swapping A and B gives the same bits.
#include "kernels/ptx/async_copy.cuh"
#include "kernels/ptx/mma.cuh"
#include "kernels/residues/result_store.cuh"
#include "tile/tile_order.h"

namespace fastgemm::residues {
namespace {

constexpr int kThreads = 4 * kWarpSize;  // two warps down and two across
constexpr int kDepth = 16;               // of a stage
constexpr int kStages = 3;
constexpr int kStepDepth = 4;  // of one instruction
constexpr int kSteps = kDepth / kStepDepth;
constexpr int kShares = kSteps - 1;  // a stage's copies are spread among the steps before the last

// A complex row counts as two real ones, so a complex tile has half the sides.
template <int kParts>
constexpr int kRows = kMarkedRows / kParts;
template <int kParts>
constexpr int kCols = kMarkedCols / kParts;

struct Args {
  Part part;
  Destination to;
  TileOrder order;
};

// The rows of one operand that a tile takes, on their way through shared memory. There they lie as
// they do in global memory, with padding that keeps a warp's reads free of bank conflicts.
template <int kParts, Major kMajor, int kCount>
class Panel {
  static constexpr bool kByK = kMajor == Major::k;
  static constexpr int kHeight = kByK ? kCount : kDepth;
  static constexpr int kWidth = kParts * (kByK ? kDepth : kCount);  // in doubles
  static constexpr int kPitch = kWidth + (kByK ? 4 * kParts : 4);
  static constexpr int kAtOnce = 2 * kThreads / kWidth;  // of its height; a thread copies a pair

 public:
  static constexpr int kDoubles = kHeight * kPitch;

  FASTGEMM_DEVICE Panel(const Side& side, int batch, int row, int k)
      : ld_(kParts * side.operand.ld), rows_left_(side.rows - row), k_left_(k) {
    const auto* const corner = start_of<const Value<kParts>>(side.operand, batch) +
                               side.operand.offset(0, std::int64_t{side.first_row} + row, 0);
    next_ = reinterpret_cast<const double*>(corner) + down() * ld_ + across();
    is_aligned_ = reinterpret_cast<std::uintptr_t>(corner) % 16 == 0 && ld_ % 2 == 0;
  }

  // Whether the next stage has no edge, and can be copied 16 bytes at a time.
  FASTGEMM_DEVICE bool is_whole() const {
    return is_aligned_ && rows_left_ >= kCount && k_left_ >= kDepth;
  }

  // Starts one of the kShares of the next stage's copies. Past the edges it writes zeros.
  template <bool kWhole>
  FASTGEMM_DEVICE void start_copies(double* stage, int share) {
    const int height = (kByK ? rows_left_ : k_left_) - down();
    const int width = kParts * least(kByK ? k_left_ : rows_left_, kWidth) - across();
#pragma unroll
    for (int i = 0; i < kHeight; i += kAtOnce) {
      if (i * kShares / kHeight != share) continue;
      double* const pair = stage + (down() + i) * kPitch + across();
      if constexpr (kWhole) {
        ptx::copy_async(pair, next_);
      } else {
        ptx::copy_double_async(pair, next_, i < height && width > 0);
        ptx::copy_double_async(pair + 1, next_ + 1, i < height && width > 1);
      }
      next_ += kAtOnce * ld_;
    }
    if (share != kShares - 1) return;
    if constexpr (kByK) next_ += kWidth - kHeight * ld_;
    k_left_ -= kDepth;
  }

  // What a lane gives the instruction: one k of every eighth row, or of both parts of such a row.
  template <int kValues>
  static FASTGEMM_DEVICE void read(double (&values)[kValues], const double* stage, int first_row,
                                   int first_l) {
    struct alignas(8 * kParts) Parts {
      double at[kParts];
    };
    const int l = first_l + this_lane() % 4;
#pragma unroll
    for (int i = 0; i < kValues / kParts; ++i) {
      const int row = first_row + 8 * i + this_lane() / 4;
      const Parts parts = *reinterpret_cast<const Parts*>(
          stage + (kByK ? row * kPitch + l * kParts : l * kPitch + row * kParts));
#pragma unroll
      for (int of = 0; of < kParts; ++of) values[i * kParts + of] = parts.at[of];
    }
  }

 private:
  static FASTGEMM_DEVICE int down() { return 2 * this_thread() / kWidth; }
  static FASTGEMM_DEVICE int across() { return 2 * this_thread() % kWidth; }

  const double* next_;
  std::int64_t ld_;
  int rows_left_;
  int k_left_;
  bool is_aligned_;
};

// A warp's quarter of the tile. Sum [i][j] pairs a lane's i-th value of A with B's j-th.
struct WarpSums {
  double at[2][8][4] = {};

  FASTGEMM_DEVICE double of(int i, int j, int col) const { return at[i / 2][j][i % 2 * 2 + col]; }

  FASTGEMM_DEVICE void add_products(const double (&a)[4], const double (&b)[8]) {
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      ptx::mma(at[0][j], {a[0], a[1]}, b[j]);
      ptx::mma(at[1][j], {a[2], a[3]}, b[j]);
    }
  }
};

template <int kParts>
using Results = Value<kParts>[kRows<kParts>][kCols<kParts> + 4 / kParts];

template <int kParts>
FASTGEMM_DEVICE Position warp_corner() {
  return {this_warp() / 2 * kRows<kParts> / 2, this_warp() % 2 * kCols<kParts> / 2};
}

template <int kParts>
FASTGEMM_DEVICE void gather_results(Results<kParts>& results, const WarpSums& sums,
                                    const Part& part) {
  const double sign_a = part.a.operand.conjugate ? -1 : 1;
  const double sign_b = part.b.operand.conjugate ? -1 : 1;
  const Position corner = warp_corner<kParts>();
  const Position mine = accumulator_position(this_lane(), 0);
#pragma unroll
  for (int i = 0; i < 4; i += kParts) {
#pragma unroll
    for (int each = 0; each < 16 / kParts; ++each) {
      const int j = each / 2 * kParts;
      const int col = each % 2;
      Value<kParts>& result = results[corner.row + i / kParts * 8 + mine.row]
                                     [corner.col + j / kParts * 8 + mine.col + col];
      if constexpr (kParts == 1) {
        result = sums.of(i, j, col);
      } else {
        // Adding to 0 keeps two conjugates from making an imaginary part of -0.
        result = {sums.of(i, j, col) - sign_a * sign_b * sums.of(i + 1, j + 1, col),
                  0.0 + sign_b * sums.of(i, j + 1, col) + sign_a * sums.of(i + 1, j, col)};
      }
    }
  }
}

template <int kParts>
FASTGEMM_DEVICE void store_unproved(const Results<kParts>& results, const Args& args,
                                    const Location& tile) {
  constexpr int kColsPerLane = kCols<kParts> / kWarpSize;
  const Part& part = args.part;
  const bool takes_all = part.is_refused(tile.batch);
#pragma unroll 1
  for (int down = this_warp(); down < kRows<kParts>; down += kThreads / kWarpSize) {
    const int row = tile.row + down;
    const std::uint8_t* const unproved = part.verdicts.row_at(tile.batch, row, tile.col);
    Value<kParts> sums[kColsPerLane];
    bool wanted[kColsPerLane];
#pragma unroll
    for (int i = 0; i < kColsPerLane; ++i) {
      const int across = i * kWarpSize + this_lane();
      const int col = tile.col + across;
      sums[i] = results[down][across];
      wanted[i] = part.columns_of(row).has(col) &&
                  (takes_all || unproved[byte_of_column(col % kSquareSide)] != 0);
    }
    store_results<kParts>(part, args.to, {tile.batch, row, tile.col + this_lane()}, sums, wanted);
  }
}

template <int kParts, Major kMajorA, Major kMajorB>
struct Stage {
  using A = Panel<kParts, kMajorA, kRows<kParts>>;
  using B = Panel<kParts, kMajorB, kCols<kParts>>;
  double a[A::kDoubles];
  double b[B::kDoubles];
};

// Each warp reads the next step's values into registers while its tensor cores work on this one's.
template <int kParts, class Stage>
FASTGEMM_DEVICE void multiply(WarpSums& sums, const Part& part, const Location& tile) {
  auto* const stages = reinterpret_cast<Stage*>(ptx::shared_memory());
  typename Stage::A a(part.a, tile.batch, tile.row, part.k);
  typename Stage::B b(part.b, tile.batch, tile.col, part.k);
  const auto start_copies = [&](auto is_whole, int stage, int share) {
    a.template start_copies<is_whole>(stages[stage].a, share);
    b.template start_copies<is_whole>(stages[stage].b, share);
    if (share == kShares - 1) ptx::commit_copies();
  };
  const auto wait_for_oldest_stage = [] {
    ptx::wait_for_copies<kStages - 2>();
    __syncthreads();
  };
#pragma unroll 1
  for (int stage = 0; stage < kStages - 1; ++stage) {
#pragma unroll
    for (int share = 0; share < kShares; ++share) start_copies(std::false_type{}, stage, share);
  }
  wait_for_oldest_stage();

  int reading = 0;
  int writing = kStages - 1;
  double of_a[2][4];
  double of_b[2][8];
  const auto read = [&, corner = warp_corner<kParts>()](int step) {
    Stage::A::read(of_a[step % 2], stages[reading].a, corner.row, step * kStepDepth);
    Stage::B::read(of_b[step % 2], stages[reading].b, corner.col, step * kStepDepth);
  };
  read(0);
  const auto multiply_stage = [&](auto is_whole) {
#pragma unroll
    for (int step = 0; step < kSteps; ++step) {
      if (step == kSteps - 1) {
        wait_for_oldest_stage();
        writing = reading;
        reading = reading == kStages - 1 ? 0 : reading + 1;
      }
      read((step + 1) % kSteps);
      if (step < kShares) start_copies(is_whole, writing, step);
      sums.add_products(of_a[step % 2], of_b[step % 2]);
    }
  };
  int left = part.k;
#pragma unroll 1
  for (; a.is_whole() && b.is_whole(); left -= kDepth) multiply_stage(std::true_type{});
#pragma unroll 1
  for (; left > 0; left -= kDepth) multiply_stage(std::false_type{});
  ptx::wait_for_copies<0>();
}

template <int kParts, class Stage>
__global__ __launch_bounds__(kThreads, 2) void fallback(const __grid_constant__ Args args) {
  const Part& part = args.part;
  const TileIndex index = args.order.at(blockIdx.x);
  const Location tile{static_cast<int>(index.layer), static_cast<int>(index.m) * kRows<kParts>,
                      static_cast<int>(index.n) * kCols<kParts>};
  ptx::wait_for_earlier_kernels();
  if (!part.sets_any(tile.row, tile.col, kRows<kParts>, kCols<kParts>)) return;
  if (!part.is_refused(tile.batch) && part.mark_at(tile.batch, tile.row, tile.col) == 0) return;

  WarpSums sums;
  multiply<kParts, Stage>(sums, part, tile);
  __syncthreads();  // the stages become room for the results
  static_assert(sizeof(Results<kParts>) <= kStages * sizeof(Stage));
  auto& results = *reinterpret_cast<Results<kParts>*>(ptx::shared_memory());
  gather_results<kParts>(results, sums, part);
  __syncthreads();
  store_unproved<kParts>(results, args, tile);
}

template <int kParts, Major kMajorA, Major kMajorB>
void launch_for_layouts(const Queue& queue, const Part& part, const Destination& to) {
  using Both = Stage<kParts, kMajorA, kMajorB>;
  const TileOrder order =
      make_tile_order(part.a.rows, part.b.rows, part.batch, kRows<kParts>, kCols<kParts>);
  launch<fallback<kParts, Both>>(queue, {order.count(), kThreads, kStages * sizeof(Both)},
                                 Args{part, to, order});
}

template <int kParts>
constexpr void (*kLaunchers[2][2])(const Queue&, const Part&, const Destination&) = {
    {launch_for_layouts<kParts, Major::k, Major::k>,
     launch_for_layouts<kParts, Major::k, Major::mn>},
    {launch_for_layouts<kParts, Major::mn, Major::k>,
     launch_for_layouts<kParts, Major::mn, Major::mn>}};

}  // namespace

void launch_fallback(const Queue& queue, const Part& part, const Destination& to) {
  const auto& launchers = part.parts() == 1 ? kLaunchers<1> : kLaunchers<2>;
  launchers[static_cast<int>(part.a.operand.major)][static_cast<int>(part.b.operand.major)](
      queue, part, to);
}

}  // namespace fastgemm::residues
