// Covers each layer's marks with two gathered rectangles, and cuts those into tiles.
//
// Marks mostly lie along a few rows and a few columns. One rectangle takes the marks that lie along
// rows: those rows, by the columns that they touch. The other takes those that lie along columns,
// without the first one's rows. So the two never overlap, and together are no larger than C. Tiles
// outside a triangle of C are left out.
//
// Scattered rows of an MN-major operand cost a cache line for each value. Where that would take
// longer, one rectangle takes all marks instead, with all rows of such an operand.
#pragma once

#include "kernels/repair/rectangle.cuh"

namespace fastgemm {

// The four sets of a layer, each first a mask of bits and then a list.
enum IndexSet : std::uint8_t { kMarkedRows, kTheirCols, kTheirRows, kMarkedCols, kIndexSets };

class Cover {
  static constexpr int kWarps = bf16x6::kThreads / kWarpSize;
  static constexpr int kWarpsPerSet = kWarps / kIndexSets;

  // 32 rows and columns of marks. Each lane has one row's.
  struct Square {
    int layer;
    int row_word;
    int col_word;
    std::uint32_t bits;
  };

 public:
  struct Shared {
    std::uint32_t share;
    std::uint32_t first_job;
    std::uint32_t first_panel;
    int counts[kIndexSets][kWarpsPerSet];
  };

  FASTGEMM_DEVICE Cover(const GemmArgs& args, const RepairSpace& space)
      : args_(args), space_(space) {}

  FASTGEMM_DEVICE int layers() const { return args_.batch * args_.slices; }

  FASTGEMM_DEVICE int* list(int layer, int set) const {
    return space_.lists + offset_of(layer, set, args_.m, args_.n);
  }

  // Counts the marks in each row and column.
  FASTGEMM_DEVICE void count_marks(std::uint32_t share, std::uint32_t shares) const {
    for_each_marked_square(share, shares, [&](const Square& square) {
      int in_my_col = kWarpSize;
      if (ptx::warp_any(~square.bits != 0)) {
#pragma unroll 8
        for (int col = 0; col < kMarksPerWord; ++col) {
          const int count = __popc(ptx::warp_ballot((square.bits >> col & 1) != 0));
          if (col == lane_index()) in_my_col = count;
        }
      }
      if (square.bits != 0) atomicAdd(count_of_my_row(square), __popc(square.bits));
      if (in_my_col != 0) atomicAdd(count_of_my_col(square), in_my_col);
    });
  }

  // Fills the masks. A mark lies along its column if a greater share of that is marked than of its
  // row.
  FASTGEMM_DEVICE void sort_marks(std::uint32_t share, std::uint32_t shares) const {
    for_each_marked_square(share, shares, [&](const Square& square) {
      const bool has_col = square.col_word * kMarksPerWord + lane_index() < args_.n;
      const float of_row =
          square.bits != 0 ? *count_of_my_row(square) / static_cast<float>(args_.n) : 1;
      const float of_col = has_col ? *count_of_my_col(square) / static_cast<float>(args_.m) : 0;
      std::uint32_t along_cols = 0;
      if (ptx::warp_any(of_row < __uint_as_float(ptx::warp_max(__float_as_uint(of_col))))) {
#pragma unroll 8
        for (int col = 0; col < kMarksPerWord; ++col)
          along_cols |= ptx::shuffle_from(of_col, col) > of_row ? square.bits & 1U << col : 0;
      }
      const std::uint32_t along_rows = square.bits & ~along_cols;
      const std::uint32_t found[kIndexSets] = {
          ptx::warp_ballot(along_rows != 0), ptx::warp_or(along_rows),
          ptx::warp_ballot(along_cols != 0), ptx::warp_or(along_cols)};
#pragma unroll
      for (int set = 0; set < kIndexSets; ++set) {
        const int word = set % 2 == 0 ? square.row_word : square.col_word;
        if (lane_index() == 0 && found[set] != 0)
          atomicOr(mask(square.layer, set) + word, found[set]);
      }
    });
  }

  // Turns a layer's masks into lists, and appends its tiles to the jobs.
  template <int kTileCols>
  FASTGEMM_DEVICE void make_jobs(int layer, Shared& shared) const {
    count_indices(layer, false, shared);
    const bool in_one = is_quicker_in_one<kTileCols>(shared);
    if (in_one) {
      __syncthreads();
      count_indices(layer, true, shared);
    }
    list_indices(layer, in_one, shared);
    const Rectangle rectangles[2] = {rectangle_of(shared, kMarkedRows, kTileCols),
                                     rectangle_of(shared, kTheirRows, kTileCols)};
    const std::uint32_t in_first = rectangles[0].order.count();
    const std::uint32_t jobs = in_first + rectangles[1].order.count();
    const bool takes_all = args_.triangle == Triangle::none;
    if (thread_index() == 0 && jobs != 0) {
      if (takes_all) shared.first_job = atomicAdd(&space_.counters->jobs, jobs);
      shared.first_panel = atomicAdd(&space_.counters->panels,
                                     rectangles[0].order.tiles_n + rectangles[1].order.tiles_n);
    }
    __syncthreads();
    for (std::uint32_t i = threadIdx.x; i < jobs; i += bf16x6::kThreads) {
      const RepairJob job =
          i < in_first ? rectangles[0].job(layer, kMarkedRows, i, shared.first_panel)
                       : rectangles[1].job(layer, kTheirRows, i - in_first,
                                           shared.first_panel + rectangles[0].order.tiles_n);
      if (takes_all || reaches_triangle(tile_of(job)))
        space_.jobs[takes_all ? shared.first_job + i : atomicAdd(&space_.counters->jobs, 1U)] = job;
      if (job.first_row == 0) space_.panels[job.panel] = job;
    }
  }

  // Over all of its slice of k.
  FASTGEMM_DEVICE bf16x6::Tile tile_of(const RepairJob& job) const {
    const int slice = job.layer % args_.slices;
    const int k_begin = static_cast<int>(slice * args_.k_per_slice);
    return {job.layer / args_.slices,
            slice,
            job.layer,
            k_begin,
            least(static_cast<int>(args_.k_per_slice), args_.k - k_begin),
            {list(job.layer, job.set_of_rows), job.first_row, job.rows},
            {list(job.layer, job.set_of_rows ^ 1), job.first_col, job.cols},
            job.set_of_rows % 2 != 0};
  }

  // For one of a tile's rows, which is a row or a column of C.
  FASTGEMM_DEVICE bool is_all_marked(const bf16x6::Tile& tile, int row) const {
    const int* const counts = space_.counts + tile.layer * (std::int64_t{args_.m} + args_.n);
    return tile.swapped ? counts[args_.m + row] == args_.m : counts[row] == args_.n;
  }

 private:
  // If any element lies inside, one of two corners does. Rows and columns count in pairs, since a
  // complex number on the diagonal is made of four real ones.
  FASTGEMM_DEVICE bool reaches_triangle(const bf16x6::Tile& tile) const {
    const Triangle triangle = tile.swapped ? flipped(args_.triangle) : args_.triangle;
    const auto has = [&](int row, int col) {
      return is_inside(triangle, tile.rows.at(row) / 2, tile.cols.at(col) / 2);
    };
    return has(0, tile.cols.count - 1) || has(tile.rows.count - 1, 0);
  }

  FASTGEMM_DEVICE Rectangle rectangle_of(const Shared& shared, int set_of_rows,
                                         int tile_cols) const {
    return {args_, count_of(shared, set_of_rows), count_of(shared, set_of_rows + 1), tile_cols};
  }

  template <int kTileCols>
  FASTGEMM_DEVICE bool is_quicker_in_one(const Shared& shared) const {
    if (count_of(shared, kTheirCols) == 0) return false;
    const int rows = count_of(shared, kMarkedRows) + count_of(shared, kTheirRows);
    const Rectangle one(args_, is_slow_to_gather(args_, false) ? args_.m : rows,
                        is_slow_to_gather(args_, true) ? args_.n : count_of(shared, kTheirCols),
                        kTileCols);
    return time_of<kTileCols>(args_, space_, one, {args_, 0, 0, kTileCols}) <
           time_of<kTileCols>(args_, space_, rectangle_of(shared, kMarkedRows, kTileCols),
                              rectangle_of(shared, kTheirRows, kTileCols));
  }

  // Sets of C's rows and of its columns alternate.
  static FASTGEMM_DEVICE std::int64_t offset_of(int layer, int set, int per_rows, int per_cols) {
    return (std::int64_t{2} * layer + set / 2) * (std::int64_t{per_rows} + per_cols) +
           set % 2 * per_rows;
  }

  FASTGEMM_DEVICE std::uint32_t* mask(int layer, int set) const {
    return space_.masks + offset_of(layer, set, ceil_div(args_.m, kMarksPerWord),
                                    ceil_div(args_.n, kMarksPerWord));
  }

  FASTGEMM_DEVICE int* count_of_my_row(const Square& square) const {
    return space_.counts + square.layer * (std::int64_t{args_.m} + args_.n) +
           square.row_word * kMarksPerWord + lane_index();
  }
  FASTGEMM_DEVICE int* count_of_my_col(const Square& square) const {
    return count_of_my_row({square.layer, square.col_word, 0, 0}) + args_.m;
  }

  // Each warp reads a few squares at a time.
  template <class Body>
  FASTGEMM_DEVICE void for_each_marked_square(std::uint32_t share, std::uint32_t shares,
                                              Body body) const {
    constexpr int kSquares = 4;
    const int words = ceil_div(args_.n, kMarksPerWord);
    const int bands = ceil_div(args_.m, kSquares * kWarpSize);
    for (std::int64_t item = share + std::int64_t{shares} * ptx::warp_index();
         item < std::int64_t{layers()} * words * bands; item += std::int64_t{shares} * kWarps) {
      const int first_row = static_cast<int>(item % bands) * kSquares * kWarpSize;
      const int word = static_cast<int>(item / bands % words);
      const int layer = static_cast<int>(item / bands / words);
      std::uint32_t bits[kSquares];
#pragma unroll
      for (int i = 0; i < kSquares; ++i) {
        const int row = first_row + i * kWarpSize + lane_index();
        bits[i] = row < args_.m ? *args_.guard.marks.word(layer, row, word * kMarksPerWord) : 0;
      }
#pragma unroll
      for (int i = 0; i < kSquares; ++i) {
        if (ptx::warp_any(bits[i] != 0))
          body(Square{layer, first_row / kWarpSize + i, word, bits[i]});
      }
    }
  }

  // The first rectangle covers all marks in its rows, so it takes the second one's columns too.
  // With `in_one` it also takes its rows.
  FASTGEMM_DEVICE std::uint32_t final_word(int layer, bool in_one, int set, int word) const {
    if (in_one && set > kTheirCols) return 0;
    if (in_one && is_slow_to_gather(args_, set == kTheirCols))
      return ~0U >> greatest(0, kMarksPerWord -
                                    (rows_of(args_, set == kTheirCols) - word * kMarksPerWord));
    const std::uint32_t own = mask(layer, set)[word];
    if (in_one && set == kMarkedRows) return own | mask(layer, kTheirRows)[word];
    if (set == kTheirCols) return own | mask(layer, kMarkedCols)[word];
    return set == kTheirRows ? own & ~mask(layer, kMarkedRows)[word] : own;
  }

  static FASTGEMM_DEVICE int count_before(const Shared& shared, int set, int part) {
    int count = 0;
    for (int i = 0; i < part; ++i) count += shared.counts[set][i];
    return count;
  }
  static FASTGEMM_DEVICE int count_of(const Shared& shared, int set) {
    return count_before(shared, set, kWarpsPerSet);
  }

  // The words of a set's mask that one warp lists.
  struct Words {
    int set;
    int part;
    int begin;
    int end;
  };

  FASTGEMM_DEVICE Words my_words() const {
    const int set = ptx::warp_index() / kWarpsPerSet;
    const int part = ptx::warp_index() % kWarpsPerSet;
    const int words = ceil_div(rows_of(args_, set % 2 != 0), kMarksPerWord);
    const int each = ceil_div(words, kWarpsPerSet);
    return {set, part, part * each, least(words, (part + 1) * each)};
  }

  FASTGEMM_DEVICE void count_indices(int layer, bool in_one, Shared& shared) const {
    const auto [set, part, begin, end] = my_words();
    int count = 0;
    for (int word = begin + lane_index(); word < end; word += kWarpSize)
      count += __popc(final_word(layer, in_one, set, word));
    for (int lanes = 1; lanes < kWarpSize; lanes *= 2) count += ptx::shuffle_xor(count, lanes);
    if (lane_index() == 0) shared.counts[set][part] = count;
    __syncthreads();
  }

  // Lists are in ascending order, so that neighbours in memory stay neighbours in a tile.
  FASTGEMM_DEVICE void list_indices(int layer, bool in_one, const Shared& shared) const {
    const auto [set, part, begin, end] = my_words();
    if (shared.counts[set][part] == 0) return;
    int* next = list(layer, set) + count_before(shared, set, part);
    const std::uint32_t my_bit = 1U << lane_index();
    for (int first = begin; first < end; first += kWarpSize) {
      const int word = first + lane_index();
      const std::uint32_t mine = word < end ? final_word(layer, in_one, set, word) : 0;
      for (std::uint32_t left = ptx::warp_ballot(mine != 0); left != 0; left &= left - 1) {
        const int lane = __ffs(static_cast<int>(left)) - 1;
        const std::uint32_t bits = ptx::shuffle_from(mine, lane);
        if ((bits & my_bit) != 0)
          next[__popc(bits & (my_bit - 1))] = (first + lane) * kMarksPerWord + lane_index();
        next += __popc(bits);
      }
    }
  }

  const GemmArgs& args_;
  const RepairSpace& space_;
};

}  // namespace fastgemm
