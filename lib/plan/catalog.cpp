#include "plan/catalog.h"

#include <vector>

#include "core/text.h"

namespace fastgemm {
namespace {

std::string spell(const KernelSpec& spec) {
  constexpr std::array kStyleSuffixes{"", "_direct", "_dot", "_thin"};
  return std::string(kFamilyNames[static_cast<std::size_t>(spec.family)]) + "_" +
         std::string(kFormatNames[static_cast<std::size_t>(spec.format)]) + "_" +
         std::to_string(spec.tile_m) + "x" + std::to_string(spec.tile_n) + "x" +
         std::to_string(spec.tile_k) + kStyleSuffixes[static_cast<std::size_t>(spec.style)];
}

}  // namespace

const std::string& name_of(const KernelSpec& spec) {
  // Never freed, since calls may come from exit handlers.
  static const auto* const names = [] {
    auto* list = new std::vector<std::string>;
    for (const KernelSpec& row : kCatalog) list->push_back(spell(row));
    return list;
  }();
  return (*names)[row_of(spec)];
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
  if (input_of(spec.format) != problem.input) return false;
  if (spec.format == Format::tf32) return problem.math == Math::tf32;
  if (spec.format == Format::split) return problem.math == Math::fp32 && problem.k >= kLeastSplitK;
  if (spec.format == Format::bf16x6)
    return problem.math == Math::fp32 && problem.k >= kLeastBf16x6K;
  return true;
}

std::optional<KernelFilter> parse_kernel_filter(std::string_view name) {
  const std::string wanted = normalised(name);
  for (const KernelSpec& spec : kCatalog) {
    if (wanted == kFamilyNames[static_cast<std::size_t>(spec.family)]) {
      return KernelFilter{.family = spec.family};
    }
    if (wanted == name_of(spec)) return KernelFilter{.family = {}, .kernel = &spec};
  }
  return std::nullopt;
}

}  // namespace fastgemm
