#include "tools/bench/mixture.h"

#include <fmt/core.h>

namespace fastgemm::bench {

std::string describe(const Mixture& mixture) {
  constexpr std::array kBaseNames{"normal", "uniform", "positive", "rectified", "lognormal"};
  constexpr std::array kRowNames{
      "one_hot",  "softmax", "gaussian_kernel", "adjacency",  "opposed", "fading",
      "outliers", "scaled",  "sparse",          "triangular", "zero"};
  static_assert(kBaseNames.size() == static_cast<std::size_t>(BaseKind::count));
  static_assert(kRowNames.size() == static_cast<std::size_t>(RowKind::count));

  const Recipe recipe = mixture.recipe();
  std::string text = kBaseNames[static_cast<std::size_t>(recipe.base)];
  for (const SpecialRows& special : recipe.specials) {
    if (special.count == 0) continue;
    const bool is_all = special.count == mixture.rows;
    text += fmt::format(", {} {}", is_all ? "all" : std::to_string(special.count),
                        kRowNames[static_cast<std::size_t>(special.kind)]);
    if (special.strength != 0) text += fmt::format("({:.3g})", special.strength);
    if (!is_all && special.count > 1 && special.block > 1)
      text += fmt::format(" in runs of {}", special.block);
  }
  return text;
}

}  // namespace fastgemm::bench
