// A batch of matrices as a caller would store them, with NaN in every gap and around both ends.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "support/backend.h"

namespace fastgemm::testing {

struct Storage {
  std::int64_t padding = 0;  // after each line
  bool aligned = false;      // rounds the leading dimension up to 16 bytes
  int offset = 0;            // elements by which the matrix starts off alignment
  bool fenced = false;       // it ends with its mapping, and if it is an input it is read-only
  bool far_apart = false;    // the last line starts 2^31 elements in; gaps are then not poisoned
};

class StoredMatrix {
 public:
  // `values` holds copies x rows x cols, densely. `by_rows` says which index is stored
  // contiguously.
  StoredMatrix(const std::vector<float>& values, std::int64_t copies, std::int64_t rows,
               std::int64_t cols, bool by_rows, Element type, const Storage& storage);

  // Puts the original contents in the backend's memory.
  void reset() const;
  void make_read_only() const { block_->make_read_only(); }

  void* data() const { return block_->data() + lead_ * size_of(type_); }
  std::int64_t ld() const { return ld_; }
  std::int64_t stride() const { return lines_ * ld_; }

  bool unchanged() const { return fetch() == image_; }

  // The values now, in the order of the constructor's. Clears `gaps_intact` if a gap was written.
  std::vector<float> read(bool& gaps_intact) const;

 private:
  std::vector<std::byte> fetch() const;
  template <class Body>
  void for_each_element(Body body) const;
  template <class Body>
  void for_each_piece(Body body) const;

  Element type_;
  std::int64_t copies_;
  std::int64_t lines_;
  std::int64_t length_;
  bool by_rows_;
  std::int64_t ld_;
  std::int64_t image_ld_;
  std::int64_t lead_;
  std::vector<std::byte> image_;
  std::unique_ptr<Block> block_;
};

}  // namespace fastgemm::testing
