#include "support/stored_matrix.h"

#include <algorithm>
#include <cstring>

#include "core/integer.h"

namespace fastgemm::testing {
namespace {

constexpr std::int64_t kGuardBand = 128;
constexpr std::byte kPoison{0xff};  // NaN in every type

std::int64_t leading_dimension(std::int64_t lines, std::int64_t length, const Storage& storage) {
  const std::int64_t padded = std::max<std::int64_t>(length + storage.padding, 1);
  if (storage.far_apart)
    return round_up(ceil_div(std::int64_t{1} << 31, lines - 1), 8) + storage.padding;
  return storage.aligned ? round_up(padded, 8) : padded;
}

}  // namespace

// Calls `body` with each element's index in the values, and in the image.
template <class Body>
void StoredMatrix::for_each_element(Body body) const {
  for (std::int64_t copy = 0; copy < copies_; ++copy) {
    for (std::int64_t line = 0; line < lines_; ++line) {
      for (std::int64_t along = 0; along < length_; ++along) {
        const std::int64_t in_copy = by_rows_ ? line * length_ + along : along * lines_ + line;
        body(static_cast<std::size_t>(copy * lines_ * length_ + in_copy),
             static_cast<std::size_t>(lead_ + (copy * lines_ + line) * image_ld_ + along));
      }
    }
  }
}

// Calls `body` with the place in the block, the offset in the image and the size of each piece.
template <class Body>
void StoredMatrix::for_each_piece(Body body) const {
  if (image_ld_ == ld_) return body(block_->data(), 0, image_.size());
  const int bytes = size_of(type_);
  for (std::int64_t line = 0; line < copies_ * lines_; ++line) {
    body(block_->data() + (lead_ + line * ld_) * bytes, (lead_ + line * image_ld_) * bytes,
         static_cast<std::size_t>(length_ * bytes));
  }
}

StoredMatrix::StoredMatrix(const std::vector<float>& values, std::int64_t copies, std::int64_t rows,
                           std::int64_t cols, bool by_rows, Element type, const Storage& storage)
    : type_(type),
      copies_(copies),
      lines_(by_rows ? rows : cols),
      length_(by_rows ? cols : rows),
      by_rows_(by_rows),
      ld_(leading_dimension(lines_, length_, storage)),
      image_ld_(storage.far_apart ? length_ : ld_),
      lead_(kGuardBand + storage.offset) {
  const auto bytes_with = [&](std::int64_t ld) {
    const std::int64_t span = std::max<std::int64_t>(copies_ * lines_ - 1, 0) * ld + length_;
    return static_cast<std::size_t>((lead_ + span + (storage.fenced ? 0 : kGuardBand)) *
                                    size_of(type_));
  };
  image_.assign(bytes_with(image_ld_), kPoison);
  with_single_type(type_, [&]<class T>(T /*type*/) {
    T* const image = reinterpret_cast<T*>(image_.data());
    for_each_element(
        [&](std::size_t value, std::size_t at) { image[at] = narrow<T>(values[value]); });
  });
  block_ = backend().allocate(bytes_with(ld_), storage.fenced);
  reset();
}

void StoredMatrix::reset() const {
  for_each_piece([&](std::byte* stored, std::int64_t at, std::size_t bytes) {
    block_->copy(stored, image_.data() + at, bytes);
  });
}

std::vector<std::byte> StoredMatrix::fetch() const {
  std::vector<std::byte> image(image_.size(), kPoison);
  for_each_piece([&](std::byte* stored, std::int64_t at, std::size_t bytes) {
    block_->copy(image.data() + at, stored, bytes);
  });
  return image;
}

std::vector<float> StoredMatrix::read(bool& gaps_intact) const {
  std::vector<std::byte> bytes = fetch();
  std::vector<float> values(static_cast<std::size_t>(copies_ * lines_ * length_));
  with_single_type(type_, [&]<class T>(T /*type*/) {
    T* const image = reinterpret_cast<T*>(bytes.data());
    for_each_element([&](std::size_t value, std::size_t at) {
      values[value] = widen(image[at]);
      std::memset(&image[at], static_cast<int>(kPoison), sizeof(T));
    });
  });
  if (bytes != std::vector(bytes.size(), kPoison)) gaps_intact = false;
  return values;
}

}  // namespace fastgemm::testing
