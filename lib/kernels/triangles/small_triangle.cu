// Solves with a small triangle, or multiplies by it, by FMA.
//
// An upper triangle is read backwards, which makes it a lower one. A block of threads holds all
// values of its right-hand sides in registers, and takes the triangle a panel of 32 columns at a
// time. To solve, one thread for each right-hand side substitutes through the panel's diagonal
// square, and then all threads subtract what that contributes to the rows below. No inverse is
// formed, so the solve is backward stable. Nothing outside the triangle takes part, not even as a
// zero, so an Inf or a NaN reaches only the results that depend on it.
#include "kernels/ptx/async_copy.cuh"
#include "kernels/triangles/divisor.cuh"
#include "kernels/triangles/triangles.h"

namespace fastgemm {
namespace {

constexpr int kThreads = 256;
constexpr int kPanel = 32;
// Threads form a square of this side. Each takes every 16th row, and every 16th right-hand side.
constexpr int kThreadSide = 16;
constexpr int kRowsEach = kPanel / kThreadSide;

// A matrix with any strides, even negative ones.
struct View {
  Output matrix;
  std::int64_t first;
  std::int64_t row_step;
  std::int64_t col_step;

  template <class T>
  FASTGEMM_DEVICE T* start(int batch) const {
    return start_of<T>(matrix, batch) + first;
  }
};

// A row of `from` and `to` is a right-hand side.
struct TriangleArgs {
  View triangle;
  View from;
  View to;
  Scalar alpha;
  int size;
  int sides;
  bool conjugates;
  bool has_unit_diagonal;
};

template <class T>
struct Tiles {
  static constexpr int kPanels = largest_small_triangle(sizeof(T)) / kPanel;
  static constexpr int kRun = 16 / sizeof(T);
  using Row = Run<T, kRun>[kPanel / kRun + 1];  // padded, so that rows fall on different banks

  Row panel[kPanels * kPanel];            // starts with its diagonal square
  Row sides[sides_per_block(sizeof(T))];  // their values for the panel's columns
  Divisor<T> diagonal[kPanels * kPanel];
};

template <class T, int kRun, int kCount>
FASTGEMM_DEVICE T& at(Run<T, kRun> (&row)[kCount], int l) {
  return row[l / kRun].at[l % kRun];
}

template <class T>
class Block {
  static constexpr int kPanels = Tiles<T>::kPanels;
  static constexpr int kRun = Tiles<T>::kRun;
  static constexpr int kSidesPerBlock = sides_per_block(sizeof(T));
  static constexpr int kSidesEach = kSidesPerBlock / kThreadSide;
  using Values = T[kRowsEach][kSidesEach];

 public:
  FASTGEMM_DEVICE explicit Block(const TriangleArgs& args)
      : args_(args),
        batch_(static_cast<int>(blockIdx.x) / ceil_div(args.sides, kSidesPerBlock)),
        first_side_(static_cast<int>(blockIdx.x) % ceil_div(args.sides, kSidesPerBlock) *
                    kSidesPerBlock),
        panels_(ceil_div(args.size, kPanel)),
        // Neighbouring lanes take what is neighbouring in memory.
        row_(args.to.row_step == 1 ? thread_index() / kThreadSide : thread_index() % kThreadSide),
        side_(args.to.row_step == 1 ? thread_index() % kThreadSide : thread_index() / kThreadSide),
        triangle_(args.triangle.start<const T>(batch_)) {}

  FASTGEMM_DEVICE void solve() {
    copy_rows(0, 0, kPanel);
    load({args_.alpha, 0});
    if (thread_index() < args_.size && !args_.has_unit_diagonal) {
      tiles_.diagonal[thread_index()] = Divisor<T>(
          triangle_[thread_index() * (args_.triangle.row_step + args_.triangle.col_step)]);
    }
    for (int panel = 0; panel < panels_; ++panel) {
      with_place(panel, [&](auto place) { share(values_[place]); });
      wait_for_tiles();
      copy_rows(panel, kPanel, args_.size);
      if (thread_index() < kSidesPerBlock) substitute(panel);
      wait_for_tiles();
      copy_rows(panel + 1, 0, kPanel);
      with_place(panel, [&](auto place) {
        for_each(values_[place],
                 [&](T& value, int row, int side) { value = at(tiles_.sides[side], row); });
        add_below<decltype(place)::value, true>();
      });
      __syncthreads();
    }
    store({});
  }

  // From the last panel to the first, so that each finds its values as they were.
  FASTGEMM_DEVICE void multiply() {
    load({});
    for (int panel = panels_ - 1; panel >= 0; --panel) {
      copy_rows(panel, 0, args_.size);
      with_place(panel, [&](auto place) { share(values_[place]); });
      wait_for_tiles();
      with_place(panel, [&](auto place) {
        multiply_by_square(values_[place]);
        add_below<decltype(place)::value, false>();
      });
      __syncthreads();
    }
    store({args_.alpha, 0});
  }

 private:
  // Calls `body` with the panel's index into `values_`, as a constant. The last panel has the last.
  template <class Body>
  FASTGEMM_DEVICE void with_place(int panel, Body body) {
    static_for<kPanels>([&](auto place) {
      if (place == panel + kPanels - panels_) body(place);
    });
  }

  template <class Body>
  FASTGEMM_DEVICE void for_each(Values& values, Body body) {
#pragma unroll
    for (int i = 0; i < kRowsEach; ++i) {
#pragma unroll
      for (int j = 0; j < kSidesEach; ++j)
        body(values[i][j], row_ + i * kThreadSide, side_ + j * kThreadSide);
    }
  }

  // Values past the edge may be anything, since they reach only each other.
  template <class Body>
  FASTGEMM_DEVICE void for_each_in(const View& view, Body body) {
    T* const first = view.start<T>(batch_) + first_side_ * view.row_step;
#pragma unroll
    for (int place = 0; place < kPanels; ++place) {
      const int first_row = (place - kPanels + panels_) * kPanel;
      if (first_row < 0) continue;
      for_each(values_[place], [&](T& value, int row, int side) {
        if (first_row + row < args_.size && side < args_.sides - first_side_)
          body(value, first[side * view.row_step + (first_row + row) * view.col_step]);
      });
    }
  }

  // To conjugate the values on their way in and out is to conjugate the triangle.
  FASTGEMM_DEVICE void load(TransformOf<T> scale) {
    for_each_in(args_.from, [&](T& value, const T& in_memory) { value = in_memory; });
#pragma unroll
    for (Values& values : values_) {
      for_each(values, [&](T& value, int /*row*/, int /*side*/) {
        value = conjugate_if(args_.conjugates, scale(value));
      });
    }
  }

  FASTGEMM_DEVICE void store(TransformOf<T> scale) {
    for_each_in(args_.to, [&](T value, T& in_memory) {
      in_memory = scale(conjugate_if(args_.conjugates, value));
    });
  }

  // Starts to copy these rows of a panel, counted from its diagonal square.
  FASTGEMM_DEVICE void copy_rows(int panel, int begin, int end) {
    constexpr int kWarps = kThreads / kWarpSize;
    const View& view = args_.triangle;
    const int rows = args_.size - panel * kPanel;
    const bool lanes_take_rows = view.row_step == 1 || view.row_step == -1;
    const int warp = thread_index() / kWarpSize;
    const Position mine =
        lanes_take_rows ? Position{lane_index(), warp} : Position{warp, lane_index()};
    const Position step = lanes_take_rows ? Position{0, kWarps} : Position{kWarps, 0};
    const std::int64_t stride = step.row * view.row_step + step.col * view.col_step;
    for (int first = begin + mine.row; first - mine.row < least(end, rows); first += kPanel) {
      const T* const from = triangle_ + (panel * kPanel + first) * view.row_step +
                            (panel * kPanel + mine.col) * view.col_step;
#pragma unroll
      for (int i = 0; i < kPanel / kWarps; ++i) {
        const Position next{first + i * step.row, mine.col + i * step.col};
        if (next.row < rows && next.col <= next.row)
          copy_words(&at(tiles_.panel[next.row], next.col), from + i * stride);
      }
    }
    ptx::commit_copies();
  }

  static FASTGEMM_DEVICE void copy_words(void* to, const void* from) {
#pragma unroll
    for (int i = 0; i < static_cast<int>(sizeof(T)) / 4; ++i)
      ptx::copy_word_async(static_cast<float*>(to) + i, static_cast<const float*>(from) + i);
  }

  static FASTGEMM_DEVICE void wait_for_tiles() {
    ptx::wait_for_copies<0>();
    __syncthreads();
  }

  FASTGEMM_DEVICE void share(Values& values) {
    for_each(values, [&](T value, int row, int side) { at(tiles_.sides[side], row) = value; });
  }

  FASTGEMM_DEVICE void substitute(int panel) {
    Run<T, kRun> x[kPanel / kRun];
#pragma unroll
    for (int i = 0; i < kPanel / kRun; ++i) x[i] = tiles_.sides[thread_index()][i];
    static_for<kPanel>([&](auto row) {
      T rest = at(x, row);
#pragma unroll
      for (int l = 0; l < row; ++l)
        rest = multiply_add(negated(at(tiles_.panel[row], l)), at(x, l), rest);
      const T quotient = tiles_.diagonal[panel * kPanel + row].divide(rest);
      at(x, row) = args_.has_unit_diagonal ? rest : quotient;
    });
#pragma unroll
    for (int i = 0; i < kPanel / kRun; ++i) tiles_.sides[thread_index()][i] = x[i];
  }

  // Adds a run of the panel's columns, times `x`, to the values for 32 of its rows.
  template <class Wanted>
  FASTGEMM_DEVICE void add_run(Values& values, int first_row, int run, bool subtracts,
                               const Run<T, kRun> (&x)[kSidesEach], Wanted wanted) {
#pragma unroll
    for (int i = 0; i < kRowsEach; ++i) {
      const int row = first_row + row_ + i * kThreadSide;
      const Run<T, kRun> factors = tiles_.panel[row][run];
#pragma unroll
      for (int l = 0; l < kRun; ++l) {
        if (!wanted(row, run * kRun + l)) continue;
        const T factor = subtracts ? negated(factors.at[l]) : factors.at[l];
#pragma unroll
        for (int j = 0; j < kSidesEach; ++j)
          values[i][j] = multiply_add(factor, x[j].at[l], values[i][j]);
      }
    }
  }

  template <class Body>
  FASTGEMM_DEVICE void for_each_run(Body body) {
#pragma unroll 1
    for (int run = 0; run < kPanel / kRun; ++run) {
      Run<T, kRun> x[kSidesEach];
#pragma unroll
      for (int j = 0; j < kSidesEach; ++j) x[j] = tiles_.sides[side_ + j * kThreadSide][run];
      body(run, x);
    }
  }

  template <int kPlace, bool kSubtracts>
  FASTGEMM_DEVICE void add_below() {
    for_each_run([&](int run, const auto& x) {
#pragma unroll
      for (int place = kPlace + 1; place < kPanels; ++place) {
        add_run(values_[place], (place - kPlace) * kPanel, run, kSubtracts, x,
                [](int /*row*/, int /*l*/) { return true; });
      }
    });
  }

  FASTGEMM_DEVICE void multiply_by_square(Values& values) {
    if (!args_.has_unit_diagonal)
      for_each(values, [](T& value, int /*row*/, int /*side*/) { value = {}; });
    for_each_run([&](int run, const auto& x) {
      add_run(values, 0, run, false, x,
              [&](int row, int l) { return l + int{args_.has_unit_diagonal} <= row; });
    });
  }

  const TriangleArgs& args_;
  Tiles<T>& tiles_ = memory_as<Tiles<T>>(ptx::shared_memory());
  int batch_;
  int first_side_;
  int panels_;
  int row_;
  int side_;
  const T* triangle_;
  Values values_[kPanels] = {};
};

template <class T, bool kSolves>
__global__ __launch_bounds__(kThreads) void small_triangle(
    const __grid_constant__ TriangleArgs args) {
  ptx::wait_for_earlier_kernels();
  Block<T> block(args);
  if constexpr (kSolves) {
    block.solve();
  } else {
    block.multiply();
  }
}

View view_of(const Operand& operand) {
  return {{const_cast<void*>(operand.data), operand.ld, operand.batch_stride, operand.type,
           operand.has_pointers},
          0,
          operand.offset(0, 1, 0),
          operand.offset(0, 0, 1)};
}

}  // namespace

void launch_small_triangle(const Queue& queue, const Problem& problem) {
  const Structure& structure = problem.structure;
  const Output& c = problem.c;
  TriangleArgs args{view_of(problem.square()),
                    view_of(problem.dense()),
                    {c, 0, structure.is_b ? c.ld : 1, structure.is_b ? 1 : c.ld},
                    problem.alpha,
                    static_cast<int>(problem.k),
                    static_cast<int>(structure.is_b ? problem.m : problem.n),
                    problem.square().conjugate,
                    structure.has_unit_diagonal};
  const auto reverse = [&](View& view, std::int64_t View::*step) {
    view.first += (problem.k - 1) * view.*step;
    view.*step *= -1;
  };
  if (structure.stored == Triangle::upper) {
    reverse(args.triangle, &View::row_step);
    for (View* view : {&args.triangle, &args.from, &args.to}) reverse(*view, &View::col_step);
  }
  with_type(c.type, [&]<class Stored>(Stored /*type*/) {
    using T = SumOf<Stored>;
    const Grid grid{problem.batch * ceil_div(args.sides, sides_per_block(sizeof(T))), kThreads,
                    sizeof(Tiles<T>)};
    if (structure.operation == Operation::solve) {
      launch<small_triangle<T, true>>(queue, grid, args);
    } else {
      launch<small_triangle<T, false>>(queue, grid, args);
    }
  });
}

}  // namespace fastgemm
