// A comparison's findings, for people and for programs.
#pragma once

#include <string>
#include <vector>

#include "runtime/compare/tally.h"

namespace fastgemm {

struct Summary {
  Summary() = default;
  explicit Summary(const Tally& tally);

  bool within_bounds() const { return total.within_bounds(); }

  std::string table() const;
  std::string json() const;

  std::vector<TallyRow> rows;
  Finding total{.calls = 0};
  std::uint64_t unchecked = 0;
};

}  // namespace fastgemm
