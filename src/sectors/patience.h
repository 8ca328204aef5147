#pragma once

#include <algorithm>

#include "base/time.h"

namespace grotto::sectors {

// How long one call waits for its reads. Every time follows from the limit on one access, so that
// one setting scales them all. docs/sectors.md gives the figures for the default limit.
struct Patience {
  Clock::duration limit;         // An access that has had no answer for this long has hung.
  Clock::duration slow_after;    // Then the next alternative is started beside a read.
  Clock::duration repeat_after;  // Then a silent read is made again, beside the first.
  Clock::duration budget;        // For faults to pass.
  Clock::duration grace;         // A source has this long after each answer, even past the budget.
  Clock::duration longest;       // But no longer than this in all.

  // The miner has half an hour for all of a deadline's partitions, and needs a second round after
  // any skip. So a long limit does not raise the budget in proportion.
  static Patience of_window_post(Clock::duration limit) {
    const auto scaled = [&](int factor, std::chrono::minutes most) {
      return std::max(limit, std::min<Clock::duration>(factor * limit, most));
    };
    return {.limit = limit,
            .slow_after = limit / 6,
            .repeat_after = limit,
            .budget = scaled(6, std::chrono::minutes(5)),
            .grace = 2 * limit,
            .longest = scaled(20, std::chrono::minutes(10))};
  }

  // The block is due within the epoch, however long the limit is.
  static Patience of_winning_post(Clock::duration limit) {
    const auto slow_after = std::min<Clock::duration>(limit / 30, std::chrono::seconds(1));
    return {.limit = limit,
            .slow_after = slow_after,
            .repeat_after = 3 * slow_after,
            .budget = limit,
            .grace = {},
            .longest = limit};
  }

  // A check has no deadline, and a large store takes hours.
  static Patience of_check(Clock::duration limit) {
    Patience patience = of_window_post(limit);
    patience.grace = patience.budget;
    patience.longest = std::chrono::years(1);
    return patience;
  }

  // For a caller that wants to know how things stand now.
  static Patience of_one_try(Clock::duration limit) {
    Patience patience = of_check(limit);
    patience.budget = patience.grace = {};
    return patience;
  }

  // For a later step of the same call. However late that is, its reads still have their limit.
  Patience after(Clock::duration spent) const {
    Patience rest = *this;
    rest.budget = std::max(budget - spent, limit);
    rest.longest = std::max(longest - spent, limit);
    return rest;
  }

  Clock::duration pause_after(unsigned failures) const {
    const Clock::duration most = std::min<Clock::duration>(limit / 6, std::chrono::seconds(5));
    return std::min(most, most / 32 * (1 << std::min(failures, 6U)));
  }
};

}  // namespace grotto::sectors
