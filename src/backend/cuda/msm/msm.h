// Pippenger's bucket method, over bases that may come a chunk at a time. It only queues work, in
// the memory it is given, and leaves a few sums that the host combines.
#pragma once

#include <functional>

#include "algebra/curve.h"
#include "backend/cuda/msm/entries.h"

namespace grotto::cuda {

// A point in the coordinates that the device adds in.
template <class Group>
struct Xyzz {
  typename Group::Field x;
  typename Group::Field y;
  typename Group::Field zz;
  typename Group::Field zzz;

  Point<Group> to_point() const {
    Point<Group> point;
    point.raw = {(x * zz).raw, (y * zzz).raw, zz.raw};
    return point;
  }
};

// Some of an MSM's bases, and the scalars that go with them.
template <class Group>
struct MsmChunk {
  DeviceSpan<Affine<Group>> bases;
  std::vector<MsmTerms> terms;  // As many for each member of the batch.
  BitTerms bit_terms;
};

// A pair of sums for each row of buckets, then the sum of the bases under bits.
template <class Group>
using FoldedBuckets = std::array<Xyzz<Group>, 2 * MsmRecipe::kMostRows + 1>;

// A batch of MSMs over the same bases. It may have fewer members than the recipe allows.
template <class Group>
class Msm {
 public:
  Msm(const MsmRecipe& recipe, const MsmMemory& memory, size_t members = 1)
      : recipe_(recipe),
        scratch_(memory.scratch),
        members_(members),
        buckets_(memory.buckets.holding<Xyzz<Group>>().subspan(0, members * recipe.bucket_count())),
        pattern_buckets_(memory.pattern_buckets.holding<Xyzz<Group>>().subspan(
            0, recipe.pattern_bucket_count(members))) {}

  void clear(const Stream& stream) const;
  void add(const StreamPair& streams, const MsmChunk<Group>& chunk) const;

  // Uses up the buckets. Each member's result should be in pinned memory.
  void fold(const Stream& stream,
            const std::function<FoldedBuckets<Group>&(size_t member)>& result_of) const;

  // Σ scalar · base, over all the chunks.
  static Point<Group> combine(const MsmRecipe& recipe, const FoldedBuckets<Group>& sums);

 private:
  MsmRecipe recipe_;
  std::array<PassScratch, MsmRecipe::kStreams> scratch_;
  size_t members_;
  DeviceSpan<Xyzz<Group>> buckets_;
  DeviceSpan<Xyzz<Group>> pattern_buckets_;
};

}  // namespace grotto::cuda
