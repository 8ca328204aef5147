// Loops over the threads of the caller's oneTBB arena. An exception stops the loop and is rethrown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace grotto {

// Calls body(i) for every i below `count`.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

// Calls body(begin, end) for consecutive ranges of `length` (the last may be shorter).
void parallel_ranges(size_t count, size_t length, const std::function<void(size_t, size_t)>& body);

void parallel_copy(std::span<const uint8_t> from, uint8_t* to);

size_t thread_count();

}  // namespace grotto
