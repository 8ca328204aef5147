#pragma once

#include <string>
#include <vector>

namespace grotto {

// One line for each variable of Filecoin's Rust prover that is set, and that Grotto does not read.
// The line names Grotto's setting for the same thing.
std::vector<std::string> ignored_variables();

}  // namespace grotto
