// The text of FASTGEMM_SUMMARY: where a program's calls ran, and why it gained no more.
#pragma once

#include <string>
#include <vector>

#include "diagnostics/compare/tally.h"

namespace fastgemm {

// Empty if there are no rows.
std::string usage_report(const std::vector<TallyRow>& rows);

}  // namespace fastgemm
