#include "backend/plan/changed_rows.h"

#include "base/error.h"

namespace grotto::cuda {

ChangedRows ChangedRows::take(Arena& arena, uint32_t row_count) {
  return {DeviceIndexSet::take(arena, row_count),
          arena.take<uint32_t>(ChangedRuns::run_count(row_count)),
          static_cast<uint32_t>(ChangedRuns::run_length(row_count) / 64)};
}

// An empty sector leaves stretches of 45,000 rows unchanged, and runs of 1,024 miss little of them.
// A small circuit has shorter runs, because a chunk of bases is at least one run.
size_t ChangedRuns::run_length(uint32_t row_count) {
  return 64 * std::clamp<size_t>(row_count >> 16, 1, 16);
}

size_t ChangedRuns::fewest_scalars(uint32_t row_count) {
  return divide_up(run_count(row_count), kMostRounds) * run_length(row_count);
}

ChangedRuns::ChangedRuns(std::span<const uint32_t> counts, uint32_t row_count)
    : row_count_(row_count), run_length_(run_length(row_count)) {
  for (size_t run = 0; run < counts.size(); ++run) {
    if (counts[run] > rows_of(run).count) throw Error(Cause::device, "the GPU miscounted the rows");
    ranks_.push_back(ranks_.back() + counts[run]);
  }
}

IndexRange ChangedRuns::ranks_of(IndexRange rows) const {
  return IndexRange::between(ranks_[divide_up(rows.first, run_length_)],
                             ranks_[divide_up(rows.end(), run_length_)]);
}

std::vector<IndexRange> ChangedRuns::used_within(IndexRange rows) const {
  std::vector<IndexRange> used;
  for (size_t run = rows.first / run_length_; run * run_length_ < rows.end(); ++run) {
    if (ranks_[run + 1] > ranks_[run]) extend(used, rows_of(run));
  }
  return used;
}

std::vector<IndexRange> ChangedRuns::rounds(size_t most_scalars) const {
  std::vector<IndexRange> rounds(1);
  for (size_t run = 0, first_rank = 0; run + 1 < ranks_.size(); ++run) {
    if (ranks_[run + 1] - first_rank > most_scalars) {
      rounds.push_back({rows_of(run).first, 0});
      first_rank = ranks_[run];
    }
    rounds.back().count += rows_of(run).count;
  }
  return rounds;
}

IndexRange ChangedRuns::rows_of(size_t run) const {
  return IndexRange::between(run * run_length_,
                             std::min<size_t>((run + 1) * run_length_, row_count_));
}

}  // namespace grotto::cuda
