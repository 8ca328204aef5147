#include "backend/field_probe.h"

#include "backend/cuda/msm/point_kernels.cuh"

namespace grotto::test {
namespace {

template <class F>
struct RunProbe {
  cuda::Stored<FieldProbe, F>* probes;

  GROTTO_INLINE void operator()(uint32_t i) const {
    FieldProbe<F> probe = probes[i].get();
    const F x = probe.x;
    const F y = probe.y;
    probe.sum = x + y;
    probe.difference = x - y;
    probe.product = x * y;
    if constexpr (!std::is_same_v<F, cuda::Scalar>) {
      probe.square = x.squared();
      probe.two_products = difference_of_products(x, y, y, y);
      probe.inverse = inverse_of(x);
      // As in an affine addition: both factors of the last product are as loose as they can be.
      const auto [xy, yy] = cuda::loose_products(y, x, y);
      const F xxy = cuda::loose_products(xy, x, y)[0];
      const F xyy = cuda::loose_products(yy, y, y, x)[2];
      probe.shared_product = F::tightened(cuda::loose_products(xyy, xxy, y)[0]) * F::one();
    }
    probes[i].set(probe);
  }
};

template <class F, class HostF>
void launch_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<HostF>> probes) {
  cuda::launch_for_points<F>(stream, probes.size,
                             RunProbe<F>{probes.template as<cuda::Stored<FieldProbe, F>>()});
}

}  // namespace

template <class F>
void run_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<F>> probes) {
  using Twin = std::conditional_t<
      std::is_same_v<F, Fr>, cuda::Scalar,
      std::conditional_t<std::is_same_v<F, Fp>, cuda::BaseField, cuda::ExtensionField>>;
  launch_probes<Twin>(stream, probes);
}

void run_split_probes(const cuda::Stream& stream, cuda::DeviceSpan<FieldProbe<Fp2>> probes) {
  launch_probes<cuda::SplitField>(stream, probes);
}

template void run_probes(const cuda::Stream&, cuda::DeviceSpan<FieldProbe<Fr>>);
template void run_probes(const cuda::Stream&, cuda::DeviceSpan<FieldProbe<Fp>>);
template void run_probes(const cuda::Stream&, cuda::DeviceSpan<FieldProbe<Fp2>>);

}  // namespace grotto::test
