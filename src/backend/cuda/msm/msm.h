// Pippenger's bucket method, and plain sums of the bases under set bits. Both only queue work, in
// the scratch memory they are given, and leave a few sums that the host combines.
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

template <class Group>
class Msm {
 public:
  static constexpr size_t kMostSums = size_t{2} * MsmPlan::kMostRows;

  Msm(size_t term_count, size_t scratch_limit)
      : plan_(MsmPlan::choose(term_count, sizeof(Xyzz<Group>), scratch_limit)) {}

  size_t scratch_size() const { return plan_.scratch_size(sizeof(Xyzz<Group>)); }

  void run(const Stream& stream, const MsmTerms& terms, DeviceSpan<Affine<Group>> bases,
           DeviceSpan<uint8_t> scratch, DeviceSpan<Xyzz<Group>> sums) const;

  // Σ scalar · base, from the sums that `run` left.
  Point<Group> combine(std::span<const Xyzz<Group>> sums) const;

 private:
  MsmPlan plan_;
};

template <class Group>
class MaskedSum {
 public:
  MaskedSum(size_t word_count, size_t scratch_limit)
      : plan_(MsmPlan::choose_for_sum(64 * word_count, sizeof(Xyzz<Group>), scratch_limit)) {}

  size_t scratch_size() const { return plan_.scratch_size(sizeof(Xyzz<Group>)); }

  // Adds up the bases of those members of `with_bases` whose bit is set.
  void run(const Stream& stream, DeviceSpan<uint64_t> bits, const DeviceIndexSet& with_bases,
           DeviceSpan<Affine<Group>> bases, DeviceSpan<uint8_t> scratch,
           DeviceSpan<Xyzz<Group>> sum) const;

 private:
  MsmPlan plan_;
};

}  // namespace grotto::cuda
