// Inverting one element for each thread of a kernel, in time for the next kernel.
#pragma once

#include "backend/cuda/msm/point_kernels.cuh"
#include "backend/cuda/runtime/warp.cuh"

namespace grotto::cuda {

// An inversion costs as much as forty products, so a team of threads shares one, at three products
// for each member. A warp saves nothing by sharing among its own threads. So the members are in
// different blocks, and the last to hand in its element does the work, while the others' blocks
// make way for the next kernel.
template <class F>
struct SharedInversion {
  // These three arrays have an item for each thread.
  F* elements;
  F* running_products;
  uint32_t* arrivals;  // They start as zeros, and every kernel leaves them so.
  uint32_t threads;

  // The inverse of the element that this thread handed in during the kernel before.
  GROTTO_INLINE F inverse(uint32_t thread) const { return of(elements, thread); }

  // Either all the threads of a kernel call this or none does. No element may be zero.
  GROTTO_INLINE void hand_in(uint32_t thread, const F& element) const {
    const uint32_t first = thread - thread % kSpan + thread % kStride;
    const uint32_t end = first + kSpan < threads ? first + kSpan : threads;
    const uint32_t others = (end - first - 1) / kStride;
    const uint32_t last_arrival = (others + 1) * kLanes<F> - 1;

    of(elements, thread) = element;
    __threadfence();
    if (!in_any_lane<F>(atomicInc(&arrivals[first], last_arrival) == last_arrival)) return;
    __threadfence();
    invert_together(*this, first, first + others * kStride);
  }

 private:
  static constexpr uint32_t kMembers = 8;
  static constexpr uint32_t kStride = 4 * kWarpSize;  // Between the members of a team.
  static constexpr uint32_t kSpan = kMembers * kStride;

  static GROTTO_INLINE F& of(F* items, uint32_t thread) {
    return items[thread * kLanes<F> + lane_in<F>()];
  }

  // Montgomery's trick.
  static __device__ __noinline__ void invert_together(SharedInversion all, uint32_t first,
                                                      uint32_t last) {
    F product = of(all.elements, first);
    for (uint32_t member = first + kStride; member <= last; member += kStride) {
      of(all.running_products, member) = product;
      product = loose_product(product, of(all.elements, member));
    }
    F inverse = inverse_of(F::settled(product));
    for (uint32_t member = last; member > first; member -= kStride) {
      const auto [own, of_those_before] =
          loose_products(inverse, of(all.running_products, member), of(all.elements, member));
      of(all.elements, member) = F::settled(own);
      inverse = of_those_before;
    }
    of(all.elements, first) = F::settled(inverse);
  }
};

}  // namespace grotto::cuda
