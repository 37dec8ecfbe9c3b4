#include "plan/kernel_filter.h"

#include "core/text.h"

namespace fastgemm {

std::string current_kernel_name(std::string_view name) {
  constexpr std::string_view kFormerF16x3 = "_split";
  std::string result = normalised(name);
  const std::size_t place = result.find(kFormerF16x3);
  if (place != std::string::npos) result.replace(place, kFormerF16x3.size(), "_f16x3");
  return result;
}

std::optional<KernelFilter> parse_kernel_filter(std::string_view name) {
  const std::string wanted = current_kernel_name(name);
  for (const KernelSpec& spec : kCatalog) {
    if (wanted == kFamilyNames[static_cast<std::size_t>(spec.family)]) {
      return KernelFilter{.family = spec.family};
    }
    if (wanted == c_name_of(spec)) return KernelFilter{.family = {}, .kernel = &spec};
  }
  for (const char* residues :
       {kResidueFamilyName, c_name_of(ResidueKernel::wgmma), c_name_of(ResidueKernel::mma)}) {
    if (wanted == residues) return KernelFilter{.family = {}, .residues = residues};
  }
  return std::nullopt;
}

}  // namespace fastgemm
