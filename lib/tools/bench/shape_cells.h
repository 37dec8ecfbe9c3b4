// Sizes and shapes as other programs write them into a shape file.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/shape.h"

namespace fastgemm::bench {

// Turns a spreadsheet's 1024.0 or 1.024E+03 into 1024, and leaves other text as it is. Throws an
// InputError, which starts with `name`, where digits may have been lost or grouped.
std::string in_plain_digits(const std::string& name, const std::string& text);

// What a spreadsheet writes in place of a value: #DIV/0!, #NAME?, #N/A, or #### in a narrow column.
bool is_spreadsheet_error(const std::string& text);

// Adds the shape of a line of FASTGEMM_LOG, unless it is empty or already there.
void add_logged_shape(const std::string& line, const std::string& where,
                      std::vector<Shape>& shapes);

}  // namespace fastgemm::bench
