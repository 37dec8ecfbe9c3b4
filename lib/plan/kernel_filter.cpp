#include "plan/kernel_filter.h"

#include "core/text.h"

namespace fastgemm {
namespace {

template <class Test>
bool any_kernel(const Test& test) {
  return std::ranges::any_of(kCatalog, test) || std::ranges::any_of(kResidueKernels, test);
}

}  // namespace

bool KernelFilter::matches(std::string_view kernel) const {
  // A name with a tile is whole, though another may go on with a style.
  const bool is_prefix = std::ranges::count(name, '_') < 2;
  return kernel == name || (is_prefix && kernel.starts_with(name) && kernel[name.size()] == '_');
}

bool KernelFilter::chooses_for(const Problem& problem) const {
  return restricts() &&
         any_kernel([&](const auto& kernel) { return admits(kernel) && serves(kernel, problem); });
}

std::optional<KernelFilter> parse_kernel_filter(std::string_view text) {
  const std::string whole = normalised(text);
  const std::size_t after_family = whole.find('_');
  for (const std::size_t length : {whole.size(), whole.find('_', after_family + 1), after_family}) {
    const KernelFilter wanted{std::string_view(whole).substr(0, length)};
    KernelFilter found;
    if (wanted.restricts() && any_kernel([&](const auto& kernel) {
          found.name = std::string_view(c_name_of(kernel)).substr(0, wanted.name.size());
          return wanted.admits(kernel);
        })) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace fastgemm
