// Filling buckets and folding them, in XYZZ coordinates.
#pragma once

#include "backend/cuda/msm/entries.h"
#include "backend/cuda/msm/point_kernels.cuh"

namespace grotto::cuda {

template <class F>
GROTTO_INLINE AffinePoint<F> signed_base(const StoredAffine<F>* bases, uint32_t position) {
  AffinePoint<F> base = bases[position & ~Entries::kNegateFlag].get();
  if ((position & Entries::kNegateFlag) != 0) base.y = -base.y;
  return base;
}

template <class F>
struct AffineAddends {
  const StoredAffine<F>* points;
  const uint32_t* positions;  // If null, entry i has point i.

  GROTTO_INLINE AffinePoint<F> operator[](uint32_t entry) const {
    return signed_base(points, positions == nullptr ? entry : positions[entry]);
  }
};

template <class F>
struct XyzzAddends {
  const StoredXyzz<F>* points;

  GROTTO_INLINE XyzzPoint<F> operator[](uint32_t entry) const { return points[entry].get(); }
};

// Each thread adds up a slice of the entries, so all have equal work however the scalars are
// distributed. A bucket belongs to the slice in which its run of entries starts. Where the run goes
// on into later slices, each of those spills its part, and the spills are a shorter list of
// entries for another round. Void entries may lie anywhere but inside a run.
template <class F, class Addends>
struct AddSlice {
  const uint32_t* entry_buckets;
  Addends addends;
  uint32_t count;
  uint32_t slice_length;
  StoredXyzz<F>* buckets;
  uint32_t* spill_buckets;
  StoredXyzz<F>* spill_sums;

  GROTTO_INLINE void operator()(uint32_t slice) const {
    const uint32_t begin = slice * slice_length;
    const uint32_t end = count - begin < slice_length ? count : begin + slice_length;

    uint32_t bucket = Entries::kNoBucket;
    StoredXyzz<F>* home = nullptr;
    XyzzPoint<F> sum{};
    if (begin > 0 && entry_buckets[begin] == entry_buckets[begin - 1])
      bucket = entry_buckets[begin];
    if (bucket != Entries::kNoBucket) home = &spill_sums[slice];
    spill_buckets[slice] = bucket;

    for (uint32_t entry = begin; entry < end; ++entry) {
      const uint32_t next = entry_buckets[entry];
      if (next == Entries::kNoBucket) continue;
      if (next != bucket) {
        if (home != nullptr) home->set(sum);
        bucket = next;
        home = &buckets[bucket];
        sum = home->get();
      }
      sum.add(addends[entry]);
    }
    if (home != nullptr) home->set(sum);
  }
};

// A stretch of buckets B_0, B_1, ... is summed up in the places of its first two: Σ B_k, then
// Σ k·B_k. A lone bucket is its own first sum and has no second. Each thread joins 2^log_count
// stretches of 2^log_length buckets.
template <class F>
struct FoldStretches {
  StoredXyzz<F>* buckets;
  unsigned log_length;
  unsigned log_count;

  GROTTO_INLINE void operator()(uint32_t group) const {
    const uint32_t count = 1U << log_count;
    const auto stretch = [&](uint32_t j) { return buckets + ((group * count + j) << log_length); };

    // Adding up the running sums from the top counts stretch j exactly j times.
    XyzzPoint<F> plain{};
    XyzzPoint<F> weighted{};
    for (uint32_t j = count; j-- > 0;) {
      weighted.add(plain);
      plain.add(stretch(j)[0].get());
    }
    for (unsigned i = 0; i < log_length; ++i) weighted = XyzzPoint<F>::doubled(weighted);
    for (uint32_t j = 0; log_length > 0 && j < count; ++j) weighted.add(stretch(j)[1].get());

    stretch(0)[0].set(plain);
    stretch(0)[1].set(weighted);
  }
};

// One step towards leaving in bucket 2^j, for every j, the sum of the buckets whose number has bit
// j. The steps go from the top bit down, and each halves some runs of buckets by adding their upper
// halves to their lower. One run starts at 0, and its upper half is left to become this bit's run.
// The others are those of the bits above.
template <class F>
struct FoldPatterns {
  StoredXyzz<F>* buckets;
  unsigned bit;

  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t run = i >> bit;
    const uint32_t lower = (run == 0 ? 0 : 1U << (bit + run)) + i % (1U << bit);
    XyzzPoint<F> sum = buckets[lower].get();
    sum.add(buckets[lower + (1U << bit)].get());
    buckets[lower].set(sum);
  }
};

}  // namespace grotto::cuda
