#include "cublas/lt_defaults.h"

#include <algorithm>
#include <array>

#include "cublas/library.h"

namespace fastgemm::cublas {
namespace {

constexpr int kMostAttributes = 128;
constexpr std::size_t kLargestAttribute = 256;

bool is_read_of_matmul(int number) {
  switch (static_cast<MatmulAttribute>(number)) {
    case MatmulAttribute::compute_type:
    case MatmulAttribute::scale_type:
    case MatmulAttribute::pointer_mode:
    case MatmulAttribute::transa:
    case MatmulAttribute::transb:
    case MatmulAttribute::epilogue:
    case MatmulAttribute::bias:
    case MatmulAttribute::bias_stride:
    case MatmulAttribute::sm_count_target:
    case MatmulAttribute::bias_type:
      return true;
  }
  return false;
}

bool is_read_of_layout(int number) { return number <= static_cast<int>(LayoutAttribute::stride); }

}  // namespace

LtDefaults::LtDefaults(const Library& library) : library_(library) {
  Descriptor fresh = nullptr;
  if (library.call(kCreateMatmul, &fresh, kCompute32F, kR32F) == kSuccess) {
    of_matmul_ = read_all(kGetOfMatmul, fresh, is_read_of_matmul);
    library.call(kDestroyMatmul, fresh);
  }
  if (library.call(kCreateLayout, &fresh, kR32F, 1U, 1U, 1) == kSuccess) {
    of_layout_ = read_all(kGetOfLayout, fresh, is_read_of_layout);
    library.call(kDestroyLayout, fresh);
  }
}

LtDefaults::Attributes LtDefaults::read_all(Function<Getter> get, Descriptor descriptor,
                                            bool (*is_read)(int)) const {
  Attributes all;
  for (int number = 0; number < kMostAttributes; ++number) {
    std::size_t bytes = 0;
    if (is_read(number) || library_.call(get, descriptor, number, nullptr, 0U, &bytes) != kSuccess)
      continue;
    std::vector<std::byte> value(bytes);
    if (library_.call(get, descriptor, number, value.data(), bytes, &bytes) == kSuccess)
      all.push_back({number, std::move(value)});
  }
  return all;
}

bool LtDefaults::hold(Function<Getter> get, const Attributes& defaults,
                      Descriptor descriptor) const {
  // Every version has some, so none at all means that they could not be read.
  return !defaults.empty() && std::ranges::all_of(defaults, [&](const Attribute& attribute) {
    std::array<std::byte, kLargestAttribute> value;
    std::size_t bytes = attribute.value.size();
    return bytes <= value.size() &&
           library_.call(get, descriptor, attribute.number, value.data(), bytes, &bytes) ==
               kSuccess &&
           std::equal(attribute.value.begin(), attribute.value.end(), value.begin());
  });
}

}  // namespace fastgemm::cublas
