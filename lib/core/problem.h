// The one description of a product that everything below the entry points works on:
//
//   C[i][j] = alpha * sum over l of A[i][l] * B[j][l] + beta * C[i][j]
//
// A Fusion may add a bias and an activation to that, and take the old values from elsewhere. A
// Structure makes it another routine of Level 3.
//
// C is row-major, the order in which tensor cores hold it. A and B are alike: each has rows of
// length k, one per row or column of C, so one piece of code serves both.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/element.h"
#include "core/host_device.h"

namespace fastgemm {

// Which index of an operand is contiguous in memory: k, or the one it shares with C.
enum class Major : std::uint8_t { k, mn };

enum class Math : std::uint8_t { fp32, strict, tf32 };

// The part of C that a product may touch, with the diagonal.
enum class Triangle : std::uint8_t { none, lower, upper };

constexpr bool is_inside(Triangle triangle, std::int64_t row, std::int64_t col) {
  return triangle == Triangle::none || (triangle == Triangle::lower ? col <= row : col >= row);
}

constexpr Triangle flipped(Triangle triangle) {
  if (triangle == Triangle::none) return triangle;
  return triangle == Triangle::lower ? Triangle::upper : Triangle::lower;
}

enum class Activation : std::uint8_t { none, relu, gelu };  // numbered as fastgemm_activation

// A or B. Strides are in elements.
struct Operand {
  const void* data = nullptr;
  std::int64_t ld = 0;
  std::int64_t batch_stride = 0;
  Major major = Major::k;
  Element type = Element::f32;
  bool has_pointers = false;  // `data` is an array on the GPU, with a pointer for each product
  bool conjugate = false;
  Triangle nonzeros = Triangle::none;  // outside it lie zeros, which a kernel may skip

  constexpr std::int64_t offset(std::int64_t batch, std::int64_t row, std::int64_t l) const {
    return batch * batch_stride + (major == Major::k ? row * ld + l : l * ld + row);
  }
};

// C, which is always row-major.
struct Output {
  void* data = nullptr;
  std::int64_t ld = 0;
  std::int64_t batch_stride = 0;
  Element type = Element::f32;
  bool has_pointers = false;

  constexpr std::int64_t offset(std::int64_t batch, std::int64_t row, std::int64_t col) const {
    return batch * batch_stride + row * ld + col;
  }
};

// Where one product's matrix starts, in either kind of batch.
template <class T, class Matrix>
inline FASTGEMM_HOST_DEVICE T* start_of(const Matrix& matrix, std::int64_t batch) {
  T* const start = matrix.has_pointers ? static_cast<T* const*>(matrix.data)[batch]
                                       : static_cast<T*>(matrix.data) + batch * matrix.batch_stride;
#ifdef __CUDA_ARCH__
  __builtin_assume(__isGlobal(start));  // or every access would be a slower, generic one
#endif
  return start;
}

// What a product does beyond BLAS's formula: C = activation(alpha A B + beta addend + bias).
struct Fusion {
  Output addend{};  // C itself, if it has no data
  // Of C's type. Its ld is 0, so that offset(batch, row, column) finds each element's.
  Operand bias{};
  // Scalars that only the GPU can read. The problem's own then stand at 1.
  const void* alpha = nullptr;
  const void* beta = nullptr;
  Element scalar_type = Element::f32;
  Activation activation = Activation::none;

  constexpr bool any() const {
    return addend.data != nullptr || bias.data != nullptr || alpha != nullptr || beta != nullptr ||
           activation != Activation::none;
  }
};

enum class Operation : std::uint8_t {
  product,
  rank_2k,        // adds the product's own transpose too, as syr2k does
  real_diagonal,  // multiplies nothing, and clears the imaginary parts on the diagonal of C
  // In these, one operand is square, and only a triangle of it is stored. Each row of the other one
  // is a right-hand side, and may be the very memory of its result.
  symmetric,
  triangular,
  solve,  // as if that triangle were its inverse; always in place
};

// How a routine differs from a plain product. lib/routines lowers each to those.
struct Structure {
  Operation operation = Operation::product;
  bool is_hermitian = false;         // the square operand, if there is one, or else C
  bool is_b = false;                 // whether the square operand is B
  Triangle stored = Triangle::none;  // of that operand, indexed by its row and by l
  bool has_unit_diagonal = false;

  constexpr bool any() const { return operation != Operation::product || is_hermitian; }
  constexpr bool has_square() const { return operation >= Operation::symmetric; }
  constexpr bool is_triangular() const { return operation >= Operation::triangular; }
};

// A matrix as memory sees it: `lines` runs of `length` contiguous elements.
struct Footprint {
  std::int64_t lines;
  std::int64_t length;
};

constexpr Footprint footprint_of(Major major, std::int64_t rows, std::int64_t k) {
  return major == Major::k ? Footprint{rows, k} : Footprint{k, rows};
}

// Whether every line of the matrix is known to start on a multiple of `bytes`.
template <class Matrix>
inline bool lines_aligned(const Matrix& matrix, int bytes) {
  if (matrix.has_pointers) return false;
  const auto strides = static_cast<std::uintptr_t>(matrix.ld | matrix.batch_stride);
  const auto start = reinterpret_cast<std::uintptr_t>(matrix.data);
  const auto element_bytes = static_cast<unsigned>(size_of(matrix.type));
  return (start | strides * element_bytes) % static_cast<unsigned>(bytes) == 0;
}

// Part of C, or the size of such parts.
struct Extent {
  std::int64_t batch = 0;
  std::int64_t m = 0;
  std::int64_t n = 0;
};

struct Problem {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batch = 1;
  Math math = Math::fp32;
  Scalar alpha = 1;
  Scalar beta = 0;
  Operand a{};
  Operand b{};
  Output c{};
  Triangle triangle = Triangle::none;  // if it is set, m equals n
  bool stores_whole_tiles = false;     // so the triangle only saves work
  Structure structure{};
  Fusion fusion{};

  Extent size() const { return {batch, m, n}; }
  bool empty() const { return m == 0 || n == 0 || batch == 0; }
  bool reads_inputs() const { return !empty() && k != 0 && alpha != 0; }
  bool changes_c() const { return reads_inputs() || (!empty() && (beta != 1 || fusion.any())); }

  // Whether the results depend on what C holds.
  bool reads_c() const {
    return beta != 0 || (structure.is_triangular() && dense().data == c.data);
  }

  // Where the structure has a square operand: that one, and the other.
  const Operand& square() const { return structure.is_b ? b : a; }
  const Operand& dense() const { return structure.is_b ? a : b; }
  Operand& square() { return structure.is_b ? b : a; }
  Operand& dense() { return structure.is_b ? a : b; }

  // How many different matrices the batch holds for this operand.
  std::int64_t copies_of(const Operand& operand) const {
    return operand.batch_stride == 0 && !operand.has_pointers ? 1 : batch;
  }

  // The product that gives the part of C which starts at `first` and is at most `size` large. It
  // covers that whole rectangle, whatever the triangle. A batch of pointers is cut only between its
  // products. The structure stays as it is, which is right for a choice of right-hand sides.
  Problem part(const Extent& first, const Extent& size) const;

  // The same with only `count` k, or what is left of them, from `first` on.
  Problem chunk(std::int64_t first, std::int64_t count) const;
};

// Calls `body` with each part of the problem, in turn.
template <class Body>
void for_each_part(const Problem& problem, const Extent& size, Body&& body) {
  for (std::int64_t batch = 0; batch < problem.batch; batch += size.batch) {
    for (std::int64_t row = 0; row < problem.m; row += size.m) {
      for (std::int64_t col = 0; col < problem.n; col += size.n) {
        body(problem.part({batch, row, col}, size));
      }
    }
  }
}

}  // namespace fastgemm
