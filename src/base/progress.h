#pragma once

#include <cstdint>
#include <functional>

namespace grotto {

// Hears how much of a long task is done. It may throw to abandon the task.
using Progress = std::function<void(uint64_t done, uint64_t total)>;

inline void ignore_progress(uint64_t /*done*/, uint64_t /*total*/) {}

}  // namespace grotto
