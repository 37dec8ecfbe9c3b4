// Recomputes with FMA the elements that the guard marked, from the caller's own operands.
//
// The kernel is always queued, so that the host never has to ask; with no marks it returns at once.
// A tile with few marks is repaired by dot products, and one with many as a whole SIMT tile.
#include "kernels/common/config.cuh"
#include "kernels/simt/simt_tile.cuh"

namespace fastgemm {
namespace {

constexpr std::size_t kRepairRow = 0;
static_assert(kCatalog[kRepairRow].family == Family::simt &&
              kCatalog[kRepairRow].format == Format::f32);

// About as many dot products as take the time of a tile.
constexpr unsigned kMostSingles = 192;

struct MarkList {
  unsigned count;
  Position at[kMostSingles];
  float warp_sums[kWarpSize];
};

struct KeepMarked {
  static constexpr bool all = false;
  const Marks& marks;
  int layer;

  FASTGEMM_DEVICE bool operator()(int row, int col, float /*sum*/) const {
    return marks.is_set(layer, row, col);
  }
};

// Counts the tile's marks, and lists them if they fit.
template <class Config>
FASTGEMM_DEVICE unsigned list_marks(MarkList& list, const GemmArgs& args, const Work& work) {
  constexpr int kWords = Config::kTileN / kMarksPerWord;
  static_assert(Config::kThreads == Config::kTileM);
  const int row = work.row + thread_index();
  std::uint32_t words[kWords];
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    const int col = work.col + i * kMarksPerWord;
    words[i] =
        row < args.out.m && col < args.out.n ? *args.guard.marks.word(work.layer, row, col) : 0;
  }
  __syncthreads();
  if (thread_index() == 0) list.count = 0;
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kWords; ++i) {
    const int col = work.col + i * kMarksPerWord;
    std::uint32_t bits = words[i];
    if (bits == 0) continue;
    unsigned place = atomicAdd(&list.count, static_cast<unsigned>(__popc(bits)));
    for (; bits != 0 && place < kMostSingles; bits &= bits - 1) {
      list.at[place++] = {row, col + __ffs(static_cast<int>(bits)) - 1};
    }
  }
  __syncthreads();
  const unsigned count = list.count;
  __syncthreads();
  return count;
}

template <class Config>
FASTGEMM_DEVICE void repair_element(MarkList& list, const GemmArgs& args, const Work& work,
                                    Position at) {
  constexpr int kInFlight = 16;
  const auto element = [&](const Operand& operand, int row, int l) {
    return static_cast<const float*>(
        operand.data)[operand.offset(work.batch, row, work.k_begin + l)];
  };
  float sum = 0;
  for (int first = thread_index(); first < work.k_count; first += kInFlight * Config::kThreads) {
    float a[kInFlight];
    float b[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int l = first + i * Config::kThreads;
      a[i] = l < work.k_count ? element(args.a, at.row, l) : 0;
      b[i] = l < work.k_count ? element(args.b, at.col, l) : 0;
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) sum = fmaf(a[i], b[i], sum);
  }
  for (int lanes = kWarpSize / 2; lanes > 0; lanes /= 2) sum += ptx::shuffle_xor(sum, lanes);
  if (lane_index() == 0) list.warp_sums[thread_index() / kWarpSize] = sum;
  __syncthreads();
  if (thread_index() == 0) {
    float total = 0;
    for (int warp = 0; warp < Config::kWarps; ++warp) total += list.warp_sums[warp];
    store_element<float>(args.out, {work.layer, at.row, at.col}, total);
  }
  __syncthreads();
}

template <class Config>
__global__ __launch_bounds__(Config::kThreads) void repair_marked(
    const __grid_constant__ GemmArgs args) {
  static_assert(sizeof(MarkList) <= SimtTile<Config>::kSharedBytes);
  ptx::wait_for_earlier_kernels();
  if (*args.guard.marks.any == 0) return;

  auto& list = memory_as<MarkList>(ptx::shared_memory());
  for (std::uint32_t position = blockIdx.x; position < args.order.count(); position += gridDim.x) {
    const Work work = work_at<Config>(args, position);
    const unsigned count = list_marks<Config>(list, args, work);
    if (count <= kMostSingles) {
      for (unsigned i = 0; i < count; ++i) repair_element<Config>(list, args, work, list.at[i]);
    } else {
      SimtTile<Config> tile;
      tile.multiply(args, work);
      tile.store(args.out, work, KeepMarked{args.guard.marks, work.layer});
    }
  }
}

}  // namespace

void launch_repair(const Queue& queue, const GemmArgs& unordered) {
  with_layouts<kRepairRow>(unordered, [&]<class Config>(Config /*config*/) {
    const GemmArgs args = with_tile_order<Config>(unordered);
    launch<repair_marked<Config>>(queue,
                                  {blocks_to_fill(queue, args.order.count(), 2), Config::kThreads,
                                   SimtTile<Config>::kSharedBytes},
                                  args);
  });
}

}  // namespace fastgemm
