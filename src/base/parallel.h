// Loops over the threads of the caller's oneTBB arena. An exception stops the loop and is rethrown.
#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace grotto {

// Calls body(i) for every i below `count`.
void parallel_for(size_t count, const std::function<void(size_t)>& body);

inline void side_by_side(const std::function<void()>& first, const std::function<void()>& second) {
  parallel_for(2, [&](size_t i) { i == 0 ? first() : second(); });
}

// Calls body(begin, end) for consecutive ranges of `length` (the last may be shorter).
void parallel_ranges(size_t count, size_t length, const std::function<void(size_t, size_t)>& body);

// The results of make(0) to make(count - 1). All of them run, and a failure is that of the first
// to fail in this order, as it would be in a plain loop.
template <std::invocable<size_t> Make>
auto parallel_map(size_t count, const Make& make) {
  std::vector<std::invoke_result_t<Make, size_t>> results(count);
  std::vector<std::exception_ptr> failures(count);
  parallel_for(count, [&](size_t i) {
    try {
      results[i] = make(i);
    } catch (...) {
      failures[i] = std::current_exception();
    }
  });
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
  return results;
}

void parallel_copy(std::span<const uint8_t> from, uint8_t* to);

size_t thread_count();

// While it lives, the process's parallel loops use no more threads than this.
class ThreadLimit {
 public:
  explicit ThreadLimit(size_t threads);

 private:
  std::shared_ptr<void> control_;
};

}  // namespace grotto
