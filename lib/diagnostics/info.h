// The text of `fastgemm info`.
#pragma once

#include <string>

namespace fastgemm {

std::string info_text();

}  // namespace fastgemm
