#include "backend/field_probe.h"

#include "backend/cuda/arithmetic/extension_field.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::test {
namespace {

template <class F>
struct RunProbe {
  FieldProbe<F>* probes;

  GROTTO_INLINE void operator()(uint32_t i) const {
    FieldProbe<F>& probe = probes[i];
    const F x = probe.x;
    const F y = probe.y;
    probe.sum = x + y;
    probe.difference = x - y;
    probe.product = x * y;
    if constexpr (!std::is_same_v<F, cuda::Scalar>) {
      probe.square = x.squared();
      probe.two_products = sum_of_products(x, y, y, y);
      probe.inverse = inverse_of(x);
    }
  }
};

}  // namespace

template <class F>
void run_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<F>> probes) {
  using Twin = std::conditional_t<
      std::is_same_v<F, Fr>, cuda::Scalar,
      std::conditional_t<std::is_same_v<F, Fp>, cuda::BaseField, cuda::ExtensionField>>;
  cuda::launch(stream, probes.size, RunProbe<Twin>{probes.template as<FieldProbe<Twin>>()});
}

template void run_probes(const cuda::Stream&, cuda::DeviceSpan<FieldProbe<Fr>>);
template void run_probes(const cuda::Stream&, cuda::DeviceSpan<FieldProbe<Fp>>);
template void run_probes(const cuda::Stream&, cuda::DeviceSpan<FieldProbe<Fp2>>);

}  // namespace grotto::test
