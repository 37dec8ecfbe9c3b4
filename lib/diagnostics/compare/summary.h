// What a tally holds, and its tables.
#pragma once

#include <string>
#include <vector>

#include "diagnostics/compare/tally.h"

namespace fastgemm {

struct Summary {
  Summary() = default;
  explicit Summary(const Tally& tally);

  bool within_bounds() const { return total.within_bounds(); }

  std::string table() const;

  std::vector<TallyRow> rows;       // that were compared
  std::vector<TallyRow> passed_on;  // to cuBLAS
  std::vector<TallyRow> usage;      // by routine and place
  Finding total{.calls = 0};
  std::uint64_t unchecked = 0;
};

}  // namespace fastgemm
