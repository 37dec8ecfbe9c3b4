#include "kernels/catalog.h"

namespace fastgemm {
namespace {

// Spelled at compile time, so that no call allocates a name or waits for one.
using Name = std::array<char, 40>;

constexpr Name spell(const KernelSpec& spec) {
  Name name{};
  auto end = name.begin();
  const auto put = [&](std::string_view text) { end = std::copy(text.begin(), text.end(), end); };
  const auto put_size = [&](std::string_view separator, int size) {
    put(separator);
    for (int place = 100; place > 0; place /= 10) {
      if (size >= place) *end++ = static_cast<char>('0' + size / place % 10);
    }
  };
  put(kFamilyNames[static_cast<std::size_t>(spec.family)]);
  put("_");
  put(kFormatNames[static_cast<std::size_t>(spec.format)]);
  put_size("_", spec.tile_m);
  put_size("x", spec.tile_n);
  put_size("x", spec.tile_k);
  put(std::array{"", "_direct", "_dot", "_thin", "_plain", "_deep",
                 "_staged"}[static_cast<std::size_t>(spec.style)]);
  return name;
}

constexpr auto kNames = [] {
  std::array<Name, kCatalog.size()> names{};
  std::transform(kCatalog.begin(), kCatalog.end(), names.begin(), spell);
  return names;
}();

}  // namespace

const char* c_name_of(const KernelSpec& spec) { return kNames[row_of(spec)].data(); }

const KernelSpec* find_kernel(std::string_view name) {
  const auto* const found = std::ranges::find_if(
      kCatalog, [&](const KernelSpec& spec) { return name == c_name_of(spec); });
  return found != kCatalog.end() ? found : nullptr;
}

double multiply_adds_per_cycle(const KernelSpec& spec, const Rates& rates) {
  const Element input = input_of(spec.format);
  if (spec.family == Family::simt)
    return (part_of(input) == Element::f64 ? rates.fma64 : rates.fma) / (is_complex(input) ? 4 : 1);
  if (part_of(input) == Element::f64) return rates.mma64 / (is_complex(input) ? 4 : 1);
  const double rate = spec.family == Family::wgmma ? rates.wgmma : rates.mma;
  if (spec.format == Format::f16x3) return rate / 3;
  if (spec.format == Format::bf16x6) return rate / 6;
  return spec.format == Format::tf32 ? rate / 2 : rate;
}

bool runs_on(const KernelSpec& spec, const DeviceInfo& device) {
  if (device.sm < 75 || shared_bytes_of(spec) > device.shared_bytes) return false;
  if (spec.style == Style::thin) return device.sm >= 80;  // it relies on asynchronous copies
  switch (spec.family) {
    case Family::simt:
      return true;
    case Family::wmma:
      return device.has_wmma && (spec.format == Format::f16 || device.sm >= 80);
    case Family::mma:
      return device.sm >= 80;
    case Family::wgmma:
      return device.sm == 90 && device.sm90_features;
  }
  return false;
}

bool serves(const KernelSpec& spec, const Problem& problem) {
  const Element input = input_of(spec.format);
  if (input != problem.a.type && input != part_of(problem.a.type)) return false;
  if (spec.format == Format::tf32) return problem.math == Math::tf32;
  if (spec.format == Format::f16x3) return problem.math == Math::fp32 && problem.k >= kLeastF16x3K;
  if (spec.format == Format::bf16x6)
    return problem.math == Math::fp32 && problem.k >= kLeastBf16x6K;
  return true;
}

}  // namespace fastgemm
