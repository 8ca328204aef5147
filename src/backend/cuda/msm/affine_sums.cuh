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

// What a slice keeps from one step to the next. Threads that run together have neighbouring slices,
// so the values of 32 threads are interleaved, 16 bytes at a time.
template <class F>
class SliceState {
 public:
  enum Value : uint8_t {
    x,  // Of the sum so far.
    y,
    dx,         // Of the addition that waits for its thread's inversion.
    scaled_dy,  // Times the dx of each addition that the thread prepared before it.
    kValues
  };

  GROTTO_INLINE SliceState(uint4* all, uint32_t slice) {
    constexpr uint32_t kWidth = AffineSlices::kInterleaved;
    const uint32_t thread = slice * kLanes<F> + lane_in<F>();
    first_ = all + size_t{thread / kWidth} * (kValues * kPieces * kWidth) + thread % kWidth;
  }

  GROTTO_INLINE F get(Value value) const {
    F element;
#pragma unroll
    for (unsigned i = 0; i < kPieces; ++i) reinterpret_cast<uint4*>(&element)[i] = piece(value, i);
    return element;
  }

  GROTTO_INLINE void set(Value value, const F& element) const {
#pragma unroll
    for (unsigned i = 0; i < kPieces; ++i)
      piece(value, i) = reinterpret_cast<const uint4*>(&element)[i];
  }

  GROTTO_INLINE AffinePoint<F> sum() const { return {get(x), get(y)}; }

  GROTTO_INLINE void set_sum(const AffinePoint<F>& sum) const {
    set(x, sum.x);
    set(y, sum.y);
  }

 private:
  static constexpr unsigned kPieces = sizeof(F) / sizeof(uint4);

  GROTTO_INLINE uint4& piece(Value value, unsigned i) const {
    return first_[(value * kPieces + i) * AffineSlices::kInterleaved];
  }

  uint4* first_;
};

// Finishes the entry that is due in each slice, and prepares the next.
template <class F>
struct AdvanceSums {
  using State = SliceState<F>;

  Steps steps;
  uint32_t step;
  const StoredAffine<F>* bases;
  uint4* states;
  F* products;  // For each thread, of all its dx.
  uint32_t* sum_buckets;
  StoredAffine<F>* sums;

  GROTTO_INLINE void operator()(uint32_t thread) const {
    const AffineSlices& slices = steps.slices;
    F& own_product = products[thread * kLanes<F> + lane_in<F>()];
    F inverse = step == 0 ? F{} : inverse_of(own_product);
    F product = F::one();

    // A thread's slices lie all along the list, so each has its share of the void ones.
    const uint32_t count = (slices.count - thread - 1) / slices.threads + 1;
    const bool is_backward = step % 2 == 1;
    const uint32_t stride = is_backward ? -slices.threads : slices.threads;
    uint32_t slice = is_backward ? thread + (count - 1) * slices.threads : thread;
    // Entries are read a slice ahead, so that each base can be fetched during the addition before.
    Turn coming = turn_of(slice);
    for (uint32_t i = 0; i < count; ++i, slice += stride) {
      const auto [due, next] = coming;
      if (i + 1 < count) coming = turn_of(slice + stride);
      if (due == Steps::kVoid) continue;
      const bool ends_sum = (next & Steps::kStartFlag) != 0;
      const uint32_t bucket = ends_sum ? steps.bucket(step, slice) : 0;
      if (next != Steps::kVoid) bases[next % Steps::kStartFlag].prefetch();

      const State state(states, slice);
      const AffinePoint<F> sum = finish(state, due, inverse);
      if (ends_sum) {
        sum_buckets[slice + bucket] = bucket;
        sums[slice + bucket].set(sum);
      } else {
        prepare(state, steps.at(step + 1, slice), sum, signed_base(bases, next), product);
      }
    }
    own_product = F::settled(product);
  }

 private:
  struct Turn {
    uint32_t due;
    uint32_t next;
  };

  GROTTO_INLINE Turn turn_of(uint32_t slice) const {
    return {steps.at(step, slice),
            step + 1 < steps.slices.length ? steps.at(step + 1, slice) : Steps::kVoid};
  }

  // A sum with the point at infinity, or of opposite points, needs no slope and is made at once.
  static GROTTO_INLINE void prepare(const State& state, uint32_t& entry, const AffinePoint<F>& p,
                                    const AffinePoint<F>& q, F& product) {
    F dx = q.x - p.x;
    F dy = q.y - p.y;
    state.set_sum(p);
    // The point at infinity is the only one whose y is zero.
    if (any_is_zero(dx, p.y, q.y)) [[unlikely]] {
      if (p.is_infinity() || !dy.is_zero()) {
        if (!q.is_infinity()) state.set_sum(p.is_infinity() ? q : AffinePoint<F>{});
        entry = Steps::kAdded;
        return;
      }
      const F xx = p.x.squared();
      dx = p.y + p.y;
      dy = xx + xx + xx;
      entry = Steps::kDoubles;
    }
    state.set(State::dx, dx);
    const auto [scaled_dy, with_dx] = loose_products(product, dy, dx);
    state.set(State::scaled_dy, scaled_dy);
    product = with_dx;
  }

  // `inverse` is that of the product up to this addition's dx, and is left without it.
  GROTTO_INLINE AffinePoint<F> finish(const State& state, uint32_t entry, F& inverse) const {
    if ((entry & Steps::kStartFlag) != 0) return signed_base(bases, entry ^ Steps::kStartFlag);
    const AffinePoint<F> p = state.sum();
    if (entry == Steps::kAdded) [[unlikely]]
      return p;

    const F dx = state.get(State::dx);
    const auto [loose_slope, without_dx] = loose_products(inverse, state.get(State::scaled_dy), dx);
    inverse = without_dx;
    const F slope = F::tightened(loose_slope);
    F x = slope.squared() - p.x - p.x;
    if (entry != Steps::kDoubles) x = x - dx;
    return {x, slope * (p.x - x) - p.y};
  }
};

}  // namespace grotto::cuda
