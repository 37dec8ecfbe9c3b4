#include "staging/submatrix.h"

#include <algorithm>
#include <cstring>

#include "core/unaligned.h"

namespace fastgemm {
namespace {

std::size_t in_bytes(const Submatrix& matrix, std::int64_t elements) {
  return static_cast<std::size_t>(elements * matrix.element_bytes);
}

bool evenly_spaced(const Submatrix& matrix) {
  return matrix.size.batch == 1 || matrix.user_stride == matrix.size.m * matrix.user_ld;
}

bool dense(const Submatrix& matrix) {
  return matrix.triangle == Triangle::none && evenly_spaced(matrix) &&
         matrix.user_ld == matrix.size.n && matrix.gpu_ld == matrix.size.n;
}

// Calls `body(user, offset in the chunk, bytes)` for each run that is contiguous in both.
template <class Body>
void for_each_run(const Submatrix& matrix, const Chunk& chunk, Body body) {
  const auto user = [&](std::int64_t index, std::int64_t line, std::int64_t element) {
    return matrix.user +
           in_bytes(matrix, index * matrix.user_stride + line * matrix.user_ld + element);
  };
  const Extent& first = chunk.first;
  if (dense(matrix)) return body(user(first.batch, first.m, first.n), 0, matrix.bytes_of(chunk));
  for (std::int64_t i = 0; i < chunk.size.batch; ++i) {
    for (std::int64_t j = 0; j < chunk.size.m; ++j) {
      const std::int64_t line = first.m + j;
      std::int64_t begin = first.n;
      std::int64_t end = first.n + chunk.size.n;
      if (matrix.triangle == Triangle::lower) end = std::min(end, line + 1);
      if (matrix.triangle == Triangle::upper) begin = std::max(begin, line);
      if (begin >= end) continue;
      body(user(first.batch + i, line, begin),
           in_bytes(matrix, (i * chunk.size.m + j) * matrix.gpu_ld + begin - first.n),
           in_bytes(matrix, end - begin));
    }
  }
}

// Calls `body` with the copies that take the matrix from user to the GPU.
template <class Body>
void for_each_copy(const Submatrix& matrix, Body body) {
  if (matrix.triangle == Triangle::none && evenly_spaced(matrix)) {
    return body(Copy{matrix.gpu, in_bytes(matrix, matrix.gpu_ld), matrix.user,
                     in_bytes(matrix, matrix.user_ld), in_bytes(matrix, matrix.size.n),
                     static_cast<std::size_t>(matrix.size.batch * matrix.size.m)});
  }
  for_each_run(matrix, {{}, matrix.size}, [&](std::byte* user, std::size_t at, std::size_t bytes) {
    body(Copy{matrix.gpu + at, bytes, user, bytes, bytes, 1});
  });
}

// Calls `found(offset, is_nan)` with each. In integers, which raise no flag.
template <class Bits, class Found>
void for_each_non_finite(const std::byte* run, std::size_t bytes, Found found) {
  constexpr int kFractionBits = sizeof(Bits) == sizeof(float) ? 23 : 52;
  constexpr Bits kSign = Bits{1} << (8 * sizeof(Bits) - 1);
  constexpr Bits kOne = Bits{1} << kFractionBits;
  const auto count = static_cast<std::int64_t>(bytes / sizeof(Bits));
  // Only the largest exponent carries into the sign. This loop becomes vector instructions.
  Bits any = 0;
  for (std::int64_t i = 0; i < count; ++i) any |= (load_element<Bits>(run, i) & ~kSign) + kOne;
  for (std::int64_t i = 0; (any & kSign) != 0 && i < count; ++i) {
    const Bits magnitude = load_element<Bits>(run, i) & ~kSign;
    if (magnitude >= kSign - kOne)
      found(static_cast<std::size_t>(i) * sizeof(Bits), magnitude > kSign - kOne);
  }
}

}  // namespace

Extent Submatrix::chunk_size(std::size_t bytes) const {
  const std::int64_t elements = static_cast<std::int64_t>(bytes) / element_bytes;
  const std::int64_t lines = elements / gpu_ld;
  if (lines == 0) return {1, 1, elements};
  return lines < size.m ? Extent{1, lines, size.n} : Extent{lines / size.m, size.m, size.n};
}

std::byte* Submatrix::on_gpu(const Chunk& chunk) const {
  const std::int64_t line = chunk.first.batch * size.m + chunk.first.m;
  return gpu + in_bytes(*this, line * gpu_ld + chunk.first.n);
}

std::size_t Submatrix::bytes_of(const Chunk& chunk) const {
  return in_bytes(*this, (chunk.size.batch * chunk.size.m - 1) * gpu_ld + chunk.size.n);
}

void Submatrix::pack(const Chunk& chunk, std::byte* buffer) const {
  for_each_run(*this, chunk, [&](const std::byte* run, std::size_t at, std::size_t bytes) {
    std::memcpy(buffer + at, run, bytes);
  });
}

void Submatrix::unpack(const Chunk& chunk, const std::byte* buffer) const {
  for_each_run(*this, chunk, [&](std::byte* run, std::size_t at, std::size_t bytes) {
    std::memcpy(run, buffer + at, bytes);
  });
}

std::array<std::optional<Extent>, 2> Submatrix::find_non_finite(const Chunk& chunk,
                                                                const std::byte* buffer,
                                                                Element part) const {
  std::array<std::optional<Extent>, 2> firsts;
  for_each_run(*this, chunk, [&](const std::byte* /*run*/, std::size_t at, std::size_t bytes) {
    const auto found = [&](std::size_t offset, bool is_nan) {
      if (firsts[is_nan]) return;
      const std::int64_t element =
          (on_gpu(chunk) - gpu + static_cast<std::int64_t>(at + offset)) / element_bytes;
      firsts[is_nan] = {element / gpu_ld / size.m, element / gpu_ld % size.m, element % gpu_ld};
    };
    if (part == Element::f32) for_each_non_finite<std::uint32_t>(buffer + at, bytes, found);
    if (part == Element::f64) for_each_non_finite<std::uint64_t>(buffer + at, bytes, found);
  });
  return firsts;
}

bool Submatrix::suits_direct_copy(Device& device) const {
  constexpr std::size_t kShortestFastLine = 512;
  return triangle == Triangle::none && evenly_spaced(*this) &&
         (dense(*this) || in_bytes(*this, size.n) >= kShortestFastLine) &&
         device.is_pinned(user, in_bytes(*this, (size.batch * size.m - 1) * user_ld + size.n));
}

void Submatrix::upload_directly(Device& device, Stream stream) const {
  for_each_copy(*this, [&](const Copy& up) { device.copy(up, stream); });
}

void Submatrix::download_directly(Device& device, Stream stream) const {
  for_each_copy(*this, [&](const Copy& up) {
    device.copy(
        {const_cast<void*>(up.from), up.from_pitch, up.to, up.to_pitch, up.line_bytes, up.lines},
        stream);
  });
}

}  // namespace fastgemm
