#include "backend/cuda/msm/msm.h"

#include <algorithm>

#include "backend/cuda/msm/bucket_filler.cuh"

namespace grotto::cuda {
namespace {

template <class Group>
void fold_bits(const Stream& stream, DeviceSpan<Xyzz<Group>> buckets, unsigned log_row_size) {
  using F = MsmField<Group>;
  for (unsigned bit = log_row_size; bit-- > 0;) {
    const FoldBit<F> step{buckets.template as<StoredXyzz<F>>(), log_row_size, bit};
    launch_for_points<F>(stream, (buckets.size >> log_row_size) * step.runs_in_row() << bit, step);
  }
}

}  // namespace

template <class Group>
void Msm<Group>::clear(const Stream& stream) const {
  stream.fill(buckets_.bytes(), 0);
  stream.fill(pattern_buckets_.bytes(), 0);
}

// The passes that fill the same buckets have the same stream, so that no two kernels add to one
// bucket at once.
template <class Group>
void Msm<Group>::add(const StreamPair& streams, const MsmChunk<Group>& chunk) const {
  using F = MsmField<Group>;
  if (chunk.bases.size > MsmRecipe::kMostBases) throw std::logic_error("too many bases in a chunk");
  size_t turn = 0;
  const auto lister = [&] { return EntryLister(scratch_[turn]); };
  const auto filler = [&] {
    return BucketFiller<F>(recipe_.on_stream(turn), scratch_[turn], streams[turn]);
  };
  const auto* bases = chunk.bases.template as<StoredAffine<F>>();

  streams.fork();
  for (const BitSharers& sharers : BitSharers::of_batch(chunk.bit_terms.bits.size())) {
    for (const IndexRange range : ranges_of(chunk.bases.size, recipe_.entries)) {
      filler().add(lister().list_patterns(streams[turn], chunk.bit_terms, sharers, range), bases,
                   pattern_buckets_.template as<StoredXyzz<F>>() + sharers.first_bucket() + 1);
    }
    turn = (turn + 1) % MsmRecipe::kStreams;
  }
  const size_t term_count = chunk.terms.empty() ? 0 : chunk.terms.front().count();
  const PassSize pass = recipe_.pass_size(term_count, members_);
  for (const IndexRange windows : ranges_of(recipe_.window_count() * members_, pass.windows)) {
    auto* buckets = buckets_.template as<StoredXyzz<F>>() +
                    recipe_.buckets_kept_for(recipe_.windows.first_bucket(windows.first));
    for (const IndexRange range : ranges_of(term_count, pass.terms)) {
      const Entries entries =
          lister().list_digits(streams[turn], chunk.terms, range, recipe_.windows, windows);
      recipe_.halves_digits ? filler().add_to_halves(entries, bases, buckets)
                            : filler().add(entries, bases, buckets);
    }
    turn = (turn + 1) % MsmRecipe::kStreams;
  }
  streams.join();
}

template <class Group>
void Msm<Group>::fold(const Stream& stream,
                      const std::function<FoldedBuckets<Group>&(size_t)>& result_of) const {
  using F = MsmField<Group>;
  const unsigned log_row_size = recipe_.log_row_size();
  fold_bits(stream, buckets_, log_row_size);
  launch_for_points<F>(stream, buckets_.size >> log_row_size,
                       WeighBits<F>{buckets_.template as<StoredXyzz<F>>(), log_row_size});
  for (size_t member = 0; member < members_; ++member) {
    const size_t rows = recipe_.bucket_count() >> log_row_size;
    stream.copy_row_starts(
        buckets_.subspan(member * recipe_.bucket_count(), recipe_.bucket_count()).bytes(), rows,
        bytes_of(std::span(result_of(member)).first(2 * rows)));
  }

  for (const BitSharers& sharers : BitSharers::of_batch(pattern_buckets_.size > 0 ? members_ : 0)) {
    const auto buckets = pattern_buckets_.subspan(sharers.first_bucket(), sharers.bucket_count());
    fold_bits(stream, buckets, sharers.count);
    for (size_t i = 0; i < sharers.count; ++i) {
      stream.copy(buckets.subspan(size_t{1} << i, 1).bytes(),
                  bytes_of(std::span(result_of(sharers.first + i)).last(1)));
    }
  }
}

template <class Group>
Point<Group> Msm<Group>::combine(const MsmRecipe& recipe, const FoldedBuckets<Group>& sums) {
  const Windows& windows = recipe.windows;
  Point<Group> total;
  for (unsigned window = recipe.window_count(); window-- > 0;) {
    total = total.times_power_of_two(windows.width(window));
    // Bucket k stands for the digit k + 1, and a wide window's second row goes on from its first.
    for (size_t row = windows.first_row(window); row < windows.first_row(window + 1); ++row) {
      const auto own = std::span(sums).subspan((recipe.halves_digits ? 4 : 2) * row);
      const Point<Group> plain = own[0].to_point();
      total += plain + own[1].to_point();
      if (recipe.halves_digits)
        total += own[3].to_point().times_power_of_two(recipe.log_row_size());
      if (row > windows.first_row(window))
        total += plain.times_power_of_two(windows.log_row_size());
    }
  }
  return recipe.shape.chunk_bits > 0 ? total + sums.back().to_point() : total;
}

template class Msm<G1>;
template class Msm<G2>;

}  // namespace grotto::cuda
