#pragma once

#include "derivation/step.h"

namespace grotto::derivation {

// Part of the scratch files' names. It must change whenever what a step leaves in its file does.
inline constexpr uint32_t kRecipeVersion = 1;

// The steps from a plain key to a tested derived key under its final name, in order.
std::vector<Step> recipe(const Circuit& circuit);

}  // namespace grotto::derivation
