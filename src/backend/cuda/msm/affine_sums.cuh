// Shortening a list of entries by batched affine additions, at 5M + 1S each.
//
// The list is cut into slices, and each slice adds up its entries for bucket b in the sum numbered
// slice + b. No two share a number, as neither term ever falls along the list. So the sums are
// themselves a list of entries, with a few gaps.
//
// A step makes one addition in every slice. A thread has many slices, and inverts the product of
// their denominators once. It goes through them in the opposite order each step, so one pass both
// unwinds that product and builds the next.
#pragma once

#include "backend/cuda/msm/buckets.cuh"

namespace grotto::cuda {

// One step's additions, by slice: sums[sum] += bases[base].
struct AffineAdditions {
  static constexpr uint32_t kNone = 0xffffffff;
  // Joins a sum's number if the two points are equal, so that dx and dy are a tangent's.
  static constexpr uint32_t kDoubles = 0x80000000;

  uint32_t* sums = nullptr;  // Null if there is no such step.
  uint32_t* bases = nullptr;

  GROTTO_INLINE uint32_t sum(uint32_t slice) const { return sums == nullptr ? kNone : sums[slice]; }
};

// Starts each sum with its first base, and lists the other entries step by step.
template <class F>
struct StartSums {
  Entries entries;
  AffineSlices slices;
  const AffinePoint<F>* bases;
  uint32_t* sum_buckets;
  AffinePoint<F>* sums;
  AffineAdditions additions;

  GROTTO_INLINE void operator()(uint32_t slice) const {
    uint32_t previous = Entries::kNoBucket;
    for (uint32_t step = 0; step < slices.length; ++step) {
      const uint32_t entry = slice * slices.length + step;
      const uint32_t bucket = entry < entries.count ? entries.buckets[entry] : Entries::kNoBucket;
      const bool is_void = bucket == Entries::kNoBucket;
      const uint32_t base = is_void ? 0 : entries.bases[entry];
      if (!is_void && bucket != previous) {
        sum_buckets[slice + bucket] = bucket;
        sums[slice + bucket] = signed_base(bases, base);
      }
      if (step > 0) {
        const uint32_t place = (step - 1) * slices.count + slice;
        additions.sums[place] =
            is_void || bucket != previous ? AffineAdditions::kNone : slice + bucket;
        additions.bases[place] = base;
      }
      previous = bucket;
    }
  }
};

// An addition that waits for its thread's inversion.
template <class F>
struct PreparedAddition {
  F dx;
  F scaled_dy;  // Times the dx of each addition that the thread prepared before it.
};

// Makes the additions that are due, and prepares the next.
template <class F>
struct AdvanceSums {
  AffineSlices slices;
  AffineAdditions due;
  AffineAdditions next;
  bool is_backward;
  const AffinePoint<F>* bases;
  AffinePoint<F>* sums;
  PreparedAddition<F>* prepared;  // For each slice.
  F* products;                    // For each thread, of all its dx.

  GROTTO_INLINE void operator()(uint32_t thread) const {
    F inverse = due.sums == nullptr ? F{} : inverse_of(products[thread]);
    F product = F::one();
    // A thread's slices lie all along the list, so each has its share of the void ones.
    const uint32_t count = (slices.count - thread - 1) / slices.threads + 1;
    const uint32_t stride = is_backward ? -slices.threads : slices.threads;
    uint32_t slice = is_backward ? thread + (count - 1) * slices.threads : thread;
    for (uint32_t i = 0; i < count; ++i, slice += stride) {
      const uint32_t due_sum = due.sum(slice);
      const uint32_t next_sum = next.sum(slice);
      const uint32_t next_base = next.sums == nullptr ? 0 : next.bases[slice];
      AffinePoint<F> sum{};
      if (due_sum != AffineAdditions::kNone) {
        AffinePoint<F>& home = sums[due_sum & ~AffineAdditions::kDoubles];
        home = sum =
            finish(home, prepared[slice], (due_sum & AffineAdditions::kDoubles) != 0, inverse);
      }
      if (next_sum == AffineAdditions::kNone) continue;
      if (next_sum != due_sum) sum = sums[next_sum];
      prepare(slice, sum, signed_base(bases, next_base), product);
    }
    products[thread] = F::reduced(product);
  }

 private:
  // A sum with the point at infinity, or of opposite points, needs no slope and is made at once.
  GROTTO_INLINE void prepare(uint32_t slice, const AffinePoint<F>& p, const AffinePoint<F>& q,
                             F& product) const {
    F dx = q.x - p.x;
    F dy = q.y - p.y;
    if (dx.is_zero() || p.is_infinity() || q.is_infinity()) [[unlikely]] {
      uint32_t& addition = next.sums[slice];
      if (p.is_infinity() || !dy.is_zero()) {
        if (!q.is_infinity()) sums[addition] = p.is_infinity() ? q : AffinePoint<F>{};
        addition = AffineAdditions::kNone;
        return;
      }
      const F xx = p.x.squared();
      dx = p.y + p.y;
      dy = xx + xx + xx;
      addition |= AffineAdditions::kDoubles;
    }
    prepared[slice].dx = dx;
    prepared[slice].scaled_dy = loose_product(product, dy);
    product = loose_product(product, dx);
  }

  // `inverse` is that of the product up to this addition's dx, and is left without it.
  static GROTTO_INLINE AffinePoint<F> finish(AffinePoint<F> p, PreparedAddition<F> addition,
                                             bool doubles, F& inverse) {
    const F slope = loose_product(inverse, addition.scaled_dy);
    inverse = loose_product(inverse, addition.dx);
    F other_x = p.x;
    if (!doubles) other_x = other_x + addition.dx;
    const F x = slope.squared() - p.x - other_x;
    return {x, slope * (p.x - x) - p.y};
  }
};

}  // namespace grotto::cuda
