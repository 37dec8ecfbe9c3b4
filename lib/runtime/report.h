// The text of `fastgemm info`.
#pragma once

#include <string>

namespace fastgemm {

std::string make_report();

}  // namespace fastgemm
