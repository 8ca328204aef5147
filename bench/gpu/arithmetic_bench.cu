// Rates with the operands in registers: the ceilings for everything else.
#include "algebra/coordinate.h"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/msm/point_kernels.cuh"
#include "harness.h"

namespace grotto::cuda {
namespace {

constexpr uint32_t kThreads = 1 << 20;
constexpr uint32_t kRepeats = 256;

struct Multiply {
  template <class F>
  static GROTTO_INLINE void apply(F& x, const F& y) {
    x = x * y;
  }
  template <class F>
  static F plainly(const F& x, const F& y) {
    return x * y;
  }
};

struct InvertAndAdd {
  static GROTTO_INLINE void apply(BaseField& x, const BaseField& y) { x = inverse_of(x) + y; }
  static Fp plainly(const Fp& x, const Fp& y) { return x.inverse() + y; }
};

template <class F>
struct RepeatAddition {
  const StoredXyzz<F>* first;
  const StoredAffine<F>* operands;
  StoredXyzz<F>* results;

  GROTTO_INLINE void operator()(uint32_t i) const {
    XyzzPoint<F> sum = first->get();
#pragma unroll 1
    for (uint32_t n = 0; n < kRepeats; ++n) sum.add(operands[i % 32].get());
    results[i].set(sum.settled());
  }
};

template <class Operation, class F>
struct Repeat {
  const F* first;
  const F* operands;
  F* results;

  GROTTO_INLINE void operator()(uint32_t i) const {
    F x = *first;
    const F y = operands[i % 32];
#pragma unroll 1
    for (uint32_t n = 0; n < kRepeats; ++n) Operation::apply(x, y);
    results[i] = x;
  }
};

// Returns what the last thread made of the last operand. Each thread of a warp has its own.
template <class F, class Kernel, class HostX, class HostY>
HostX time_repeats(benchmark::State& state, const HostX& first,
                   const std::vector<HostY>& operands) {
  const OnDevice memory([&](Arena& arena) {
    return std::tuple{arena.take<HostX>(1), arena.take<HostY>(operands.size()),
                      arena.take<HostX>(kThreads)};
  });
  const auto& [on_device, its_operands, results] = memory.parts;
  Transfer transfer(kMiB, Urgency::normal);
  transfer.upload(std::array{first}, on_device);
  transfer.upload(operands, its_operands);
  using X = std::remove_pointer_t<decltype(Kernel::results)>;
  using Y = std::remove_cvref_t<decltype(*Kernel::operands)>;
  const Kernel kernel{on_device.template as<X>(), its_operands.template as<Y>(),
                      results.template as<X>()};
  time_on_device(state, transfer.stream(),
                 [&] { launch_for_points<F>(transfer.stream(), kThreads, kernel); });
  state.SetItemsProcessed(state.iterations() * kThreads * kRepeats);
  return transfer.download(results.subspan(kThreads - 1, 1))[0];
}

template <class Operation, class F, class HostF>
void field_rate(benchmark::State& state) {
  const auto integers = random_integers(33);
  std::vector<HostF> operands(33);
  for (size_t i = 0; i < operands.size(); ++i)
    std::memcpy(static_cast<void*>(&operands[i]), &integers[i], sizeof(Fr));
  HostF expected = operands[32];
  const HostF result = time_repeats<F, Repeat<Operation, F>>(state, expected, operands);
  for (uint32_t n = 0; n < kRepeats; ++n) expected = Operation::plainly(expected, operands[31]);
  expect(state, result == expected);
}

template <class Group>
void addition_rate(benchmark::State& state) {
  using F = MsmField<Group>;
  std::vector<Affine<Group>> operands;
  for (const Fr::Limbs& limbs : random_integers(32))
    operands.push_back((Fr(limbs) * Point<Group>::generator()).affine());
  const auto sum = time_repeats<F, RepeatAddition<F>>(state, Xyzz<Group>{}, operands);
  expect(state, sum.to_point() == Fr(kRepeats) * Point(operands.back()));
}

}  // namespace

void add_arithmetic_benchmarks() {
  add_benchmark("multiply_fr", field_rate<Multiply, Scalar, Fr>);
  add_benchmark("multiply_fp", field_rate<Multiply, BaseField, Fp>);
  add_benchmark("multiply_fp2", field_rate<Multiply, ExtensionField, Fp2>);
  add_benchmark("invert_fp", field_rate<InvertAndAdd, BaseField, Fp>);
  add_benchmark("add_xyzz_g1", addition_rate<G1>);
  add_benchmark("add_xyzz_g2", addition_rate<G2>);
}

}  // namespace grotto::cuda
