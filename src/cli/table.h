#pragma once

#include <string>
#include <vector>

namespace grotto::cli {

// Prints rows in columns. The first row is the heading, and the last column may be of any width.
void print_table(const std::vector<std::vector<std::string>>& rows);

// Such as "4.2 s", "17 min" or "3.5 h".
std::string brief_time(double seconds);

}  // namespace grotto::cli
