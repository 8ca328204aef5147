// Shortening a list of entries by batched affine additions, at 5M + 1S each.
//
// The list is cut into slices, and each slice adds up its entries for bucket b in the sum numbered
// slice + b. No two share a number, as neither term ever falls along the list. So the sums are
// themselves a list of entries, with a few gaps.
//
// A step makes one addition in every slice. A thread has many slices, and the product of their
// denominators is inverted between steps. It goes through them in the opposite order each step, so
// one pass both unwinds that product and builds the next.
//
// A slice does not keep its sum so far. The slope and the base that is being added give the new
// sum, and fetching that base again moves fewer bytes than writing the old sum and reading it.
#pragma once

#include "backend/cuda/msm/buckets.cuh"
#include "backend/cuda/msm/fetch.cuh"
#include "backend/cuda/msm/shared_inversion.cuh"

namespace grotto::cuda {

// An addition that waits for its thread's inversion.
template <class F>
struct WaitingSlope {
  F dx;
  F scaled_dy;  // Times the dx of each addition that the thread prepared before it.
};

// What a slice keeps from one step to the next: a WaitingSlope, or the sum if that needed no slope.
// Threads that run together have neighbouring slices, so the values of 32 threads are interleaved,
// 16 bytes at a time.
template <class F>
class SliceState {
 public:
  GROTTO_INLINE SliceState(uint4* all, uint32_t slice) {
    constexpr uint32_t kWidth = AffineSlices::kInterleaved;
    const uint32_t thread = slice * kLanes<F> + lane_in<F>();
    first_ = all + size_t{thread / kWidth} * (2 * kPieces * kWidth) + thread % kWidth;
  }

  GROTTO_INLINE uint4& piece(unsigned i) const { return first_[i * AffineSlices::kInterleaved]; }

  GROTTO_INLINE void set_dx(const F& dx) const { set(0, dx); }
  GROTTO_INLINE void set_scaled_dy(const F& scaled_dy) const { set(1, scaled_dy); }

  GROTTO_INLINE void set_sum(const AffinePoint<F>& sum) const {
    set(0, sum.x);
    set(1, sum.y);
  }

 private:
  static constexpr unsigned kPieces = sizeof(F) / sizeof(uint4);

  GROTTO_INLINE void set(unsigned place, const F& element) const {
#pragma unroll
    for (unsigned i = 0; i < kPieces; ++i)
      piece(place * kPieces + i) = reinterpret_cast<const uint4*>(&element)[i];
  }

  uint4* first_;
};

// Finishes the entry that is due in each slice, and prepares the next.
template <class F>
struct AdvanceSums {
  Steps steps;
  uint32_t step;
  const StoredAffine<F>* bases;
  uint4* states;
  SharedInversion<F> inversion;  // Of the product of each thread's dx.
  uint32_t* sum_buckets;
  StoredAffine<F>* sums;

  GROTTO_INLINE void operator()(uint32_t thread) const {
    const AffineSlices& slices = steps.slices;
    F inverse = step == 0 ? F{} : inversion.inverse(thread);
    F product = F::one();

    // A thread's slices lie all along the list, so each has its share of the void ones.
    const uint32_t count = (slices.count - thread - 1) / slices.threads + 1;
    const bool is_backward = step % 2 == 1;
    const uint32_t stride = is_backward ? -slices.threads : slices.threads;
    uint32_t slice = is_backward ? thread + (count - 1) * slices.threads : thread;

    // Entries are read a slice ahead, so that each half of an addition fetches for the other.
    Turn coming = turn_of(slice);
    fetch_to_finish(coming.due, slice);
    for (uint32_t i = 0; i < count; ++i, slice += stride) {
      const auto [due, next] = coming;
      coming = i + 1 < count ? turn_of(slice + stride) : Turn{};
      if (due == Steps::kVoid) {
        fetch_to_finish(coming.due, slice + stride);
        continue;
      }
      const bool ends_sum = (next & Steps::kStartFlag) != 0;
      const uint32_t bucket = ends_sum ? steps.bucket(step, slice) : 0;

      AffinePoint<F> sum = with_sign(BaseFetch::take(), due);
      if ((due & Steps::kAddedFlag) != 0) [[unlikely]]
        sum = std::bit_cast<AffinePoint<F>>(StateFetch::take());
      const WaitingSlope<F> waiting = StateFetch::take();
      if (!ends_sum) BaseFetch::start(bases[next & Steps::kPosition]);
      if ((due & (Steps::kStartFlag | Steps::kAddedFlag)) == 0)
        sum = finish(waiting, due, sum, inverse);

      const AffinePoint<F> next_base = BaseFetch::take();
      fetch_to_finish(coming.due, slice + stride);
      if (ends_sum) {
        sum_buckets[slice + bucket] = bucket;
        sums[slice + bucket].set(sum);
      } else {
        prepare({states, slice}, steps.at(step + 1, slice), sum, with_sign(next_base, next),
                product);
      }
    }
    if (step + 1 < slices.length) inversion.hand_in(thread, F::settled(product));
  }

 private:
  using BaseFetch = Fetch<AffinePoint<F>, Reading::scattered>;
  using StateFetch = Fetch<WaitingSlope<F>, Reading::side_by_side>;

  struct Turn {
    uint32_t due = Steps::kVoid;
    uint32_t next = Steps::kVoid;
  };

  GROTTO_INLINE Turn turn_of(uint32_t slice) const {
    return {steps.at(step, slice),
            step + 1 < steps.slices.length ? steps.at(step + 1, slice) : Steps::kVoid};
  }

  GROTTO_INLINE void fetch_to_finish(uint32_t entry, uint32_t slice) const {
    if (entry != Steps::kVoid) BaseFetch::start(bases[entry & Steps::kPosition]);
    if ((entry & Steps::kStartFlag) == 0) StateFetch::start(SliceState<F>(states, slice));
  }

  // A sum with the point at infinity, or of opposite points, needs no slope and is made at once.
  static GROTTO_INLINE void prepare(const SliceState<F>& state, uint32_t& entry,
                                    const AffinePoint<F>& p, const AffinePoint<F>& q, F& product) {
    F dx = p.x - q.x;
    F dy = p.y - q.y;
    // The point at infinity is the only one whose y is zero.
    if (any_is_zero(dx, p.y, q.y)) [[unlikely]] {
      if (p.is_infinity() || !dy.is_zero()) {
        state.set_sum(p.is_infinity() ? q : q.is_infinity() ? p : AffinePoint<F>{});
        entry |= Steps::kAddedFlag;
        return;
      }
      const F xx = p.x.squared();
      dx = p.y + p.y;
      dy = xx + xx + xx;
      entry |= Steps::kTangentFlag;
    }
    state.set_dx(dx);
    const auto [scaled_dy, with_dx] = loose_products(product, dy, dx);
    state.set_scaled_dy(scaled_dy);
    product = with_dx;
  }

  // Completes the addition of q. `inverse` is that of the product up to this addition's dx, and is
  // left without it.
  static GROTTO_INLINE AffinePoint<F> finish(const WaitingSlope<F>& waiting, uint32_t entry,
                                             const AffinePoint<F>& q, F& inverse) {
    const auto [loose_slope, without_dx] = loose_products(inverse, waiting.scaled_dy, waiting.dx);
    inverse = without_dx;
    const F slope = F::tightened(loose_slope);
    F x = slope.squared() - q.x - q.x;
    if ((entry & Steps::kTangentFlag) == 0) x = x - waiting.dx;
    return {x, slope * (q.x - x) - q.y};
  }
};

}  // namespace grotto::cuda
