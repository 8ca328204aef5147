// The rows in which a witness differs from a derived key's reference. No other row has a scalar.
// They are counted in runs of consecutive rows, and the bases of a run with none need not be moved.
#pragma once

#include "backend/plan/key_memory.h"

namespace grotto::cuda {

// On the device.
struct ChangedRows {
  DeviceIndexSet set;
  DeviceSpan<uint32_t> for_each_run;
  uint32_t run_words = 0;

  static ChangedRows take(Arena& arena, uint32_t row_count);
};

// What the host knows of them. The ranges of rows here are whole runs.
class ChangedRuns {
 public:
  static constexpr size_t kMostRounds = 2;

  static size_t run_length(uint32_t row_count);
  static size_t run_count(uint32_t row_count) {
    return divide_up(row_count, run_length(row_count));
  }

  // The shortest list of scalars that any witness fills no more than kMostRounds times.
  static size_t fewest_scalars(uint32_t row_count);

  // Throws with Cause::device if a count is impossible.
  ChangedRuns(std::span<const uint32_t> counts, uint32_t row_count);

  // How many changed rows come before each run.
  std::span<const uint32_t> ranks() const { return ranks_; }
  IndexRange ranks_of(IndexRange rows) const;

  // The parts of `rows` whose runs have a changed row.
  std::vector<IndexRange> used_within(IndexRange rows) const;

  // All the rows, in as few ranges as have at most `most_scalars` changed rows each.
  std::vector<IndexRange> rounds(size_t most_scalars) const;

 private:
  IndexRange rows_of(size_t run) const;

  uint32_t row_count_;
  size_t run_length_;
  std::vector<uint32_t> ranks_{0};  // The total comes last.
};

}  // namespace grotto::cuda
