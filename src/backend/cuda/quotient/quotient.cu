#include "backend/cuda/quotient/quotient.h"

#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/runtime/launch.cuh"

namespace grotto::cuda {
namespace {

struct MultiplyInto {
  Scalar* x;
  const Scalar* y;

  GROTTO_INLINE void operator()(uint32_t i) const { x[i] = x[i] * y[i]; }
};

// x · x_factor - y · y_factor, from bit-reversed order into natural order.
struct SubtractAndReorder {
  Scalar* x;
  const Scalar* y;
  Scalar x_factor;
  Scalar y_factor;
  unsigned log_size;

  GROTTO_INLINE void operator()(uint32_t thread) const {
    // 64 neighbouring threads share the middle bits, so both ends of their swaps come in runs of 8.
    const uint32_t i =
        log_size < 6 ? thread : (thread / 8 % 8) << (log_size - 3) | thread / 64 * 8 | thread % 8;
    const uint32_t reversed = __brev(i) >> (32 - log_size);
    if (middle(i) == middle(reversed) ? i > reversed : middle(i) > middle(reversed)) return;
    const Scalar for_reversed = difference(i);
    x[i] = difference(reversed);
    x[reversed] = for_reversed;
  }

  GROTTO_INLINE uint32_t middle(uint32_t i) const { return (8 * i % (1U << log_size)) / 64; }
  GROTTO_INLINE Scalar difference(uint32_t i) const { return x[i] * x_factor - y[i] * y_factor; }
};

// Multiplying by a factor that is not in Montgomery form takes the product out of that form too.
Scalar as_integer(const Fr& factor) { return std::bit_cast<Scalar>(factor.limbs()); }

}  // namespace

void upload(Transfer& transfer, const QuotientNtts& ntts) {
  for (const Ntt* ntt : {&ntts.from_domain, &ntts.to_coset, &ntts.from_coset})
    upload(transfer, *ntt);
}

void find_quotient(const Stream& stream, const QuotientNtts& ntts,
                   const EvaluateRows& evaluate_rows, DeviceSpan<Fr> h, DeviceSpan<Fr> spare) {
  const Domain& domain = ntts.from_domain.domain;
  evaluate_rows({h, spare});
  for (const DeviceSpan<Fr>& values : {h, spare}) {
    transform(stream, ntts.from_domain, values);
    transform(stream, ntts.to_coset, values);
  }
  launch(stream, h.size, MultiplyInto{h.as<Scalar>(), spare.as<Scalar>()});
  transform(stream, ntts.from_coset, h);

  evaluate_rows({spare, {}});
  transform(stream, ntts.from_domain, spare);

  // Each interpolation has left a factor of n: three in a·b and one in c.
  const Fr n(domain.size());
  const Fr z = domain.vanishing_at(Domain::coset_shift());
  launch(
      stream, h.size,
      SubtractAndReorder{h.as<Scalar>(), spare.as<Scalar>(), as_integer((z * n.pow(3)).inverse()),
                         as_integer((z * n).inverse()), domain.log_size()});
}

}  // namespace grotto::cuda
