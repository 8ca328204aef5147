#pragma once

#include <utility>

#include "api/timeline.pb.h"

namespace grotto {

// The number to show for one of a timeline's devices. A daemon of an earlier release gives none,
// so the index stands in.
inline uint32_t device_number(const v1::Timeline& timeline, uint32_t index) {
  const auto& numbers = timeline.device_numbers();
  return std::cmp_less(index, numbers.size()) ? numbers[static_cast<int>(index)] : index;
}

}  // namespace grotto
