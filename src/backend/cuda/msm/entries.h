// The half of an MSM that knows nothing of points: listing which base goes to which bucket.
#pragma once

#include "algebra/fr.h"
#include "backend/cuda/runtime/runtime.h"
#include "backend/plan/key_memory.h"
#include "backend/plan/msm_recipe.h"

namespace grotto::cuda {

// Scalars, and where each one's base is.
struct MsmTerms {
  DeviceSpan<Fr> scalars;          // Canonical integers, not in Montgomery form.
  DeviceSpan<uint32_t> positions;  // If empty, scalar i goes with base i.

  size_t count() const { return scalars.size; }
};

// Terms whose scalars are 0 or 1. The members of `with_bases` have the bases, in order.
struct BitTerms {
  std::vector<DeviceSpan<uint64_t>> bits;  // For each member of the batch.
  DeviceIndexSet with_bases;
};

// Additions to make, with each bucket's together and the void ones last.
struct Entries {
  static constexpr uint32_t kNoBucket = 0xffffffff;
  static constexpr uint32_t kNegateFlag = 0x80000000;

  const uint32_t* buckets;
  const uint32_t* bases;  // Positions, with kNegateFlag.
  uint32_t count;
  uint32_t bucket_count;
  uint32_t* spare;  // An array of MsmRecipe::list_capacity, free while this list lasts.
};

// The entries of a list that is cut into slices, in the order of affine additions: the first entry
// of every slice, then the second of every slice, and so on.
struct Steps {
  // It joins the position of an entry that begins a slice or a bucket.
  static constexpr uint32_t kStartFlag = 0x40000000;
  static constexpr uint32_t kVoid = 0xffffffff;

  // One of these joins an entry whose addition turns out to be a special case.
  static constexpr uint32_t kTangentFlag = 0x20000000;
  static constexpr uint32_t kAddedFlag = 0x10000000;  // It needed no slope.

  static constexpr uint32_t kPosition = MsmRecipe::kMostBases - 1;  // The bits below the flags.
  static_assert(kPosition < kAddedFlag);

  AffineSlices slices;
  uint32_t* bases;
  const uint32_t* buckets;  // These stay in the list's order.

  constexpr uint32_t& at(uint32_t step, uint32_t slice) const {
    return bases[step * slices.count + slice];
  }
  constexpr uint32_t bucket(uint32_t step, uint32_t slice) const {
    return buckets[slice * slices.length + step];
  }
};

// The steps last as long as the list.
Steps list_steps(const Stream& stream, const Entries& entries, const AffineSlices& slices);

// Each list lasts until the next is made.
class EntryLister {
 public:
  explicit EntryLister(const PassScratch& scratch)
      : buckets_(scratch.entry_buckets),
        bases_(scratch.entry_bases),
        sort_scratch_(scratch.for_sorting) {}

  // For the digits of some terms in some of a batch's windows, whose buckets count from 0.
  Entries list_digits(const Stream& stream, std::span<const MsmTerms> batch, IndexRange term_range,
                      const Windows& windows, IndexRange window_range) const;

  // For some bases under the sharers' bits. Pattern 1 is bucket 0 of the list.
  Entries list_patterns(const Stream& stream, const BitTerms& terms, const BitSharers& sharers,
                        IndexRange base_range) const;

  // For sums in these buckets, each of which goes to the two buckets that MsmRecipe::halves_digits
  // describes. A sum's position is its place in `sum_buckets`.
  Entries list_halves(const Stream& stream, DeviceSpan<uint32_t> sum_buckets, uint32_t bucket_count,
                      const MsmRecipe& recipe) const;

 private:
  Entries sort(const Stream& stream, uint32_t count, uint32_t bucket_count) const;

  std::array<DeviceSpan<uint32_t>, 2> buckets_;
  std::array<DeviceSpan<uint32_t>, 2> bases_;
  DeviceSpan<uint8_t> sort_scratch_;
};

}  // namespace grotto::cuda
