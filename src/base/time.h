#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

namespace grotto {

using Clock = std::chrono::steady_clock;

inline double to_seconds(Clock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline uint64_t to_milliseconds(Clock::duration duration) {
  return std::chrono::round<std::chrono::milliseconds>(duration).count();
}

inline Clock::duration from_seconds(double seconds) {
  return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
}

inline double seconds_since(Clock::time_point start) { return to_seconds(Clock::now() - start); }

// When one stage of a proof ran. `stage` is a literal.
struct Span {
  std::string_view stage;
  Clock::time_point start;
  Clock::time_point end;

  double seconds() const { return to_seconds(end - start); }
};

}  // namespace grotto
