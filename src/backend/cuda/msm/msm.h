// Pippenger's bucket method, over bases that may come a chunk at a time. It only queues work, in
// the memory it is given, and leaves a few sums that the host combines.
#pragma once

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
  MsmTerms terms;
  BitTerms bit_terms;
};

// The memory that an MSM keeps from its first chunk to its last.
template <class Group>
using Buckets = DeviceSpan<Xyzz<Group>>;

// A pair of sums for each row of buckets, then the sum of the bases under bits.
template <class Group>
using FoldedBuckets = std::array<Xyzz<Group>, 2 * MsmPlan::kMostRows + 1>;

template <class Group>
class Msm {
 public:
  explicit Msm(const MsmPlan& plan) : plan_(plan) {}

  Buckets<Group> take_buckets(Arena& arena) const {
    return arena.take<Xyzz<Group>>(plan_.bucket_count());
  }
  DeviceSpan<uint8_t> take_scratch(Arena& arena) const {
    return arena.take<uint8_t>(plan_.scratch_size());
  }

  // The buckets start as zeros.
  void add(const Lanes& lanes, const MsmChunk<Group>& chunk, Buckets<Group> buckets,
           DeviceSpan<uint8_t> scratch) const;

  // Uses up the buckets. `result` must be in pinned memory.
  void fold(const Stream& stream, Buckets<Group> buckets, FoldedBuckets<Group>& result) const;

  // Σ scalar · base, over all the chunks.
  Point<Group> combine(const FoldedBuckets<Group>& sums) const;

 private:
  MsmPlan plan_;
};

}  // namespace grotto::cuda
