// Filling buckets and folding them, in XYZZ coordinates.
#pragma once

#include "backend/cuda/msm/entries.h"
#include "backend/cuda/msm/point_kernels.cuh"

namespace grotto::cuda {

template <class F>
GROTTO_INLINE AffinePoint<F> with_sign(AffinePoint<F> base, uint32_t position) {
  if ((position & Entries::kNegateFlag) != 0) base.y = -base.y;
  return base;
}

template <class F>
struct AffineAddends {
  const StoredAffine<F>* points;
  const uint32_t* positions;  // If null, entry i has point i.

  GROTTO_INLINE AffinePoint<F> operator[](uint32_t entry) const {
    const uint32_t position = positions == nullptr ? entry : positions[entry];
    return with_sign(points[position & ~Entries::kNegateFlag].get(), position);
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

    uint32_t bucket = Entries::kNoBucket;
    StoredXyzz<F>* home = nullptr;
    XyzzPoint<F> sum{};
    if (begin > 0 && entry_buckets[begin] == entry_buckets[begin - 1])
      bucket = entry_buckets[begin];
    if (bucket != Entries::kNoBucket) home = &spill_sums[slice];
    spill_buckets[slice] = bucket;

    for (uint32_t entry = begin; entry < begin + slice_length; ++entry) {
      // An addition is too long for the instruction cache. Warps that keep in step fetch it once.
      __syncthreads();
      const uint32_t next = entry < count ? entry_buckets[entry] : Entries::kNoBucket;
      if (next == Entries::kNoBucket) continue;
      if (next != bucket) {
        if (home != nullptr) home->set(sum.settled());
        bucket = next;
        home = &buckets[bucket];
        sum = home->get();
      }
      sum.add(addends[entry]);
    }
    if (home != nullptr) home->set(sum.settled());
  }
};

// One step towards leaving in bucket 2^j of each row, for every j, the sum of the buckets whose
// number has bit j, and in bucket 0 the sum of them all. The steps go from the top bit down, and
// each halves some runs of buckets by adding their upper halves to their lower. One run starts at
// 0, and its upper half is left to become this bit's run. The others are those of the bits above.
template <class F>
struct FoldBit {
  StoredXyzz<F>* buckets;
  unsigned log_row_size;
  unsigned bit;

  constexpr uint32_t runs_in_row() const { return log_row_size - bit; }

  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t row = (i >> bit) / runs_in_row();
    const uint32_t run = (i >> bit) % runs_in_row();
    const uint32_t lower =
        (row << log_row_size) + (run == 0 ? 0 : 1U << (bit + run)) + i % (1U << bit);
    XyzzPoint<F> sum = buckets[lower].get();
    sum.add(buckets[lower + (1U << bit)].get());
    buckets[lower].set(sum);
  }
};

// Once every bit is folded, leaves Σ k·B_k in bucket 1 of each row B_0, B_1, ...
template <class F>
struct WeighBits {
  StoredXyzz<F>* buckets;
  unsigned log_row_size;

  GROTTO_INLINE void operator()(uint32_t row) const {
    StoredXyzz<F>* own = buckets + (row << log_row_size);
    XyzzPoint<F> sum{};
    for (unsigned bit = log_row_size; bit-- > 0;) {
      sum = XyzzPoint<F>::doubled(sum);
      sum.add(own[1U << bit].get());
    }
    own[1].set(sum);
  }
};

}  // namespace grotto::cuda
