// The half of an MSM that adds points: filling buckets, then folding them.
#pragma once

#include "backend/cuda/arithmetic/point.cuh"
#include "backend/cuda/msm/entries.h"

namespace grotto::cuda {

template <class F>
struct SignedBases {
  static constexpr bool kVoidEntriesAreLast = true;

  const AffinePoint<F>* bases;
  const uint32_t* positions;

  GROTTO_INLINE AffinePoint<F> operator[](uint32_t entry) const {
    const uint32_t position = positions[entry];
    AffinePoint<F> base = bases[position & ~Entries::kNegateFlag];
    if ((position & Entries::kNegateFlag) != 0) base.y = -base.y;
    return base;
  }
};

template <class F>
struct SpilledSums {
  static constexpr bool kVoidEntriesAreLast = false;

  const XyzzPoint<F>* sums;

  GROTTO_INLINE const XyzzPoint<F>& operator[](uint32_t entry) const { return sums[entry]; }
};

// Each thread adds up a slice of the entries, so all have equal work however the scalars are
// distributed. A bucket belongs to the slice in which its run of entries starts. Where the run goes
// on into later slices, each of those spills its part, and the spills are a shorter list of
// entries for another round.
template <class F, class Addends>
struct AddSlice {
  const uint32_t* entry_buckets;
  Addends addends;
  uint32_t count;
  uint32_t slice_length;
  XyzzPoint<F>* buckets;
  uint32_t* spill_buckets;
  XyzzPoint<F>* spill_sums;

  GROTTO_INLINE void operator()(uint32_t slice) const {
    const uint32_t begin = slice * slice_length;
    const uint32_t end = count - begin < slice_length ? count : begin + slice_length;

    uint32_t bucket = Entries::kNoBucket;
    XyzzPoint<F>* home = nullptr;
    XyzzPoint<F> sum{};
    if (begin > 0 && entry_buckets[begin] == entry_buckets[begin - 1])
      bucket = entry_buckets[begin];
    if (bucket != Entries::kNoBucket) home = &spill_sums[slice];
    spill_buckets[slice] = bucket;

    for (uint32_t entry = begin; entry < end; ++entry) {
      const uint32_t next = entry_buckets[entry];
      if (next == Entries::kNoBucket) {
        if constexpr (Addends::kVoidEntriesAreLast) break;
        continue;
      }
      if (next != bucket) {
        if (home != nullptr) *home = sum;
        bucket = next;
        home = &buckets[bucket];
        sum = *home;
      }
      sum.add(addends[entry]);
    }
    if (home != nullptr) *home = sum;
  }
};

// A stretch of buckets B_0, B_1, ... is summed up by two neighbouring points: Σ B_k, then Σ k·B_k.
// Each thread joins 2^log_count stretches of 2^log_length buckets. A lone bucket is its own first
// sum and has no second. The output may take the place of the thread's input.
template <class F>
struct FoldStretches {
  const XyzzPoint<F>* input;
  uint32_t input_stride;
  unsigned log_length;
  unsigned log_count;
  XyzzPoint<F>* output;
  uint32_t output_stride;

  GROTTO_INLINE void operator()(uint32_t group) const {
    const uint32_t count = 1U << log_count;
    const auto stretch = [&](uint32_t j) {
      return input + (size_t{group} * count + j) * input_stride;
    };

    // Adding up the running sums from the top counts stretch j exactly j times.
    XyzzPoint<F> plain{};
    XyzzPoint<F> weighted{};
    for (uint32_t j = count; j-- > 0;) {
      weighted.add(plain);
      plain.add(stretch(j)[0]);
    }
    for (unsigned i = 0; i < log_length; ++i) weighted = XyzzPoint<F>::doubled(weighted);
    for (uint32_t j = 0; log_length > 0 && j < count; ++j) weighted.add(stretch(j)[1]);

    output[size_t{group} * output_stride] = plain;
    output[size_t{group} * output_stride + 1] = weighted;
  }
};

}  // namespace grotto::cuda
