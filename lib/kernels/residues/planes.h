// How the residue scheme lays out its matrices of bytes, which it calls planes.
//
// A plane is stored in squares of 128 x 128 bytes, each contiguous, and is padded to whole ones.
// Within a square the rows of A and B are shuffled, so that a thread of the products holds 16
// neighbouring bytes of C's plane, and a word of that plane holds columns that are 32 apart. Every
// pass then moves wide words of the planes, and neighbouring elements of the caller's matrices.
#pragma once

#include <cstdint>

#include "core/integer.h"

namespace fastgemm::residues {

inline constexpr int kSquareSide = 128;
inline constexpr int kSquareBytes = kSquareSide * kSquareSide;
// The products take two squares of rows at a time, so the rows of A and B are padded to this.
inline constexpr int kRowMultiple = 2 * kSquareSide;

constexpr int squares_in(std::int64_t length) {
  return static_cast<int>(ceil_div(length, kSquareSide));
}
constexpr int squares_of_rows(std::int64_t rows) {
  return squares_in(round_up(rows, kRowMultiple));
}

// Where a row of a square of C keeps each column.
constexpr int byte_of_column(int col) { return col % 32 * 4 + col / 32; }

// Where a square of A or B keeps each row, and the reverse.
constexpr int slot_of_row(int row) {
  const int byte = byte_of_column(row);
  return byte / 64 * 64 + byte % 16 / 2 * 8 + byte % 64 / 16 * 2 + byte % 2;
}

constexpr int row_in_slot(int slot) {
  const int byte = slot / 64 * 64 + slot % 8 / 2 * 16 + slot % 64 / 8 * 2 + slot % 2;
  return byte / 4 + byte % 4 * 32;
}

// `count` planes for each of `copies` matrices of A or of B. One copy serves a whole batch.
struct OperandPlanes {
  std::uint8_t* data;
  int copies;
  int count;
  int height;  // in squares
  int width;

  constexpr int count_squares() const { return copies * count * height * width; }
  constexpr std::int64_t plane_bytes() const { return std::int64_t{height} * width * kSquareBytes; }

  constexpr int square_index(int batch, int plane, int down, int across) const {
    return (((copies == 1 ? 0 : batch) * count + plane) * height + down) * width + across;
  }
  constexpr std::uint8_t* square(int batch, int plane, int down, int across) const {
    return data + std::int64_t{square_index(batch, plane, down, across)} * kSquareBytes;
  }
};

// The planes of C are interleaved: a square of one is followed by the same square of the next.
struct ResultPlanes {
  std::uint8_t* data;
  int count;
  int height;
  int width;

  constexpr std::int64_t offset(int batch, int down, int across) const {
    return std::int64_t{kSquareBytes} * count * ((batch * height + down) * width + across);
  }
  // The 128 bytes of the first plane that hold this element.
  constexpr std::uint8_t* row_at(int batch, int row, int col) const {
    return data + offset(batch, row / kSquareSide, col / kSquareSide) +
           std::int64_t{row % kSquareSide} * kSquareSide;
  }
};

}  // namespace fastgemm::residues
