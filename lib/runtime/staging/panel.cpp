#include "runtime/staging/panel.h"

#include <algorithm>
#include <cstring>

namespace fastgemm {
namespace {

std::size_t in_bytes(const Panel& panel, std::int64_t elements) {
  return static_cast<std::size_t>(elements * panel.element_bytes);
}

bool evenly_spaced(const Panel& panel) {
  return panel.size.batch == 1 || panel.home_stride == panel.size.m * panel.home_ld;
}

bool dense(const Panel& panel) {
  return panel.triangle == Triangle::none && evenly_spaced(panel) &&
         panel.home_ld == panel.size.n && panel.card_ld == panel.size.n;
}

// Calls `body(home, offset in the chunk, bytes)` for each run that is contiguous in both.
template <class Body>
void for_each_run(const Panel& panel, const Chunk& chunk, Body body) {
  const auto home = [&](std::int64_t matrix, std::int64_t line, std::int64_t element) {
    return panel.home +
           in_bytes(panel, matrix * panel.home_stride + line * panel.home_ld + element);
  };
  const Extent& first = chunk.first;
  if (dense(panel)) return body(home(first.batch, first.m, first.n), 0, panel.bytes_of(chunk));
  for (std::int64_t i = 0; i < chunk.size.batch; ++i) {
    for (std::int64_t j = 0; j < chunk.size.m; ++j) {
      const std::int64_t line = first.m + j;
      std::int64_t begin = first.n;
      std::int64_t end = first.n + chunk.size.n;
      if (panel.triangle == Triangle::lower) end = std::min(end, line + 1);
      if (panel.triangle == Triangle::upper) begin = std::max(begin, line);
      if (begin >= end) continue;
      body(home(first.batch + i, line, begin),
           in_bytes(panel, (i * chunk.size.m + j) * panel.card_ld + begin - first.n),
           in_bytes(panel, end - begin));
    }
  }
}

// Calls `body` with the copies that take the panel from home to the card.
template <class Body>
void for_each_copy(const Panel& panel, Body body) {
  if (panel.triangle == Triangle::none && evenly_spaced(panel)) {
    return body(Copy{panel.card, in_bytes(panel, panel.card_ld), panel.home,
                     in_bytes(panel, panel.home_ld), in_bytes(panel, panel.size.n),
                     static_cast<std::size_t>(panel.size.batch * panel.size.m)});
  }
  for_each_run(panel, {{}, panel.size}, [&](std::byte* home, std::size_t at, std::size_t bytes) {
    body(Copy{panel.card + at, bytes, home, bytes, bytes, 1});
  });
}

}  // namespace

Extent Panel::chunk_size(std::size_t bytes) const {
  const std::int64_t elements = static_cast<std::int64_t>(bytes) / element_bytes;
  const std::int64_t lines = elements / card_ld;
  if (lines == 0) return {1, 1, elements};
  return lines < size.m ? Extent{1, lines, size.n} : Extent{lines / size.m, size.m, size.n};
}

std::byte* Panel::on_card(const Chunk& chunk) const {
  const std::int64_t line = chunk.first.batch * size.m + chunk.first.m;
  return card + in_bytes(*this, line * card_ld + chunk.first.n);
}

std::size_t Panel::bytes_of(const Chunk& chunk) const {
  return in_bytes(*this, (chunk.size.batch * chunk.size.m - 1) * card_ld + chunk.size.n);
}

void Panel::pack(const Chunk& chunk, std::byte* buffer) const {
  for_each_run(*this, chunk, [&](const std::byte* run, std::size_t at, std::size_t bytes) {
    std::memcpy(buffer + at, run, bytes);
  });
}

void Panel::unpack(const Chunk& chunk, const std::byte* buffer) const {
  for_each_run(*this, chunk, [&](std::byte* run, std::size_t at, std::size_t bytes) {
    std::memcpy(run, buffer + at, bytes);
  });
}

bool Panel::suits_direct_copy(Device& device) const {
  constexpr std::size_t kShortestFastLine = 512;
  return triangle == Triangle::none && evenly_spaced(*this) &&
         (dense(*this) || in_bytes(*this, size.n) >= kShortestFastLine) &&
         device.is_pinned(home, in_bytes(*this, (size.batch * size.m - 1) * home_ld + size.n));
}

void Panel::upload_directly(Device& device, Stream stream) const {
  for_each_copy(*this, [&](const Copy& up) { device.copy(up, stream); });
}

void Panel::download_directly(Device& device, Stream stream) const {
  for_each_copy(*this, [&](const Copy& up) {
    device.copy(
        {const_cast<void*>(up.from), up.from_pitch, up.to, up.to_pitch, up.line_bytes, up.lines},
        stream);
  });
}

}  // namespace fastgemm
