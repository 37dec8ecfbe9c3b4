// The file of `fastgemm compare --json`. Keys are only ever added.
#pragma once

#include <string>

#include "diagnostics/compare/summary.h"

namespace fastgemm::command {

std::string to_json(const Summary& summary);

}  // namespace fastgemm::command
