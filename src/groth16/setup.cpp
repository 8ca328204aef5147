#include "groth16/setup.h"

#include "base/parallel.h"
#include "groth16/qap.h"

namespace grotto {
namespace {

constexpr size_t kRangeLength = 1 << 14;

// The discrete logarithm of every point of a key.
class Logarithms {
 public:
  Logarithms(const Circuit& circuit, const Trapdoor& trapdoor)
      : circuit_(circuit), trapdoor_(trapdoor), qap_(evaluate_qap(circuit, trapdoor.tau)) {}

  Fr of_input(size_t input) const { return combined(input) * gamma_inverse_; }

  LargeArray<Fr> of_section(Section section) const {
    if (section == Section::h) return of_quotient_bases();
    const IndexSet variables = variables_with_bases(circuit_, section);
    LargeArray<Fr> logarithms(variables.count());
    parallel_ranges(circuit_.variable_count(), kRangeLength, [&](size_t begin, size_t end) {
      Fr* next = logarithms.data() + variables.rank(begin);
      for (size_t i = begin; i < end; ++i) {
        if (variables.contains(i)) *next++ = of_variable(section, i);
      }
    });
    return logarithms;
  }

 private:
  Fr combined(size_t i) const {
    return trapdoor_.beta * qap_.u[i] + trapdoor_.alpha * qap_.v[i] + qap_.w[i];
  }

  Fr of_variable(Section section, size_t i) const {
    if (section == Section::l) return combined(i) * delta_inverse_;
    return section == Section::a ? qap_.u[i] : qap_.v[i];
  }

  // τ^i · Z(τ) / δ
  LargeArray<Fr> of_quotient_bases() const {
    const Domain domain = circuit_.domain();
    const Fr first = domain.vanishing_at(trapdoor_.tau) * delta_inverse_;
    LargeArray<Fr> logarithms(domain.size() - 1);
    parallel_ranges(logarithms.size(), kRangeLength, [&](size_t begin, size_t end) {
      logarithms[begin] = first * trapdoor_.tau.pow(begin);
      for (size_t i = begin + 1; i < end; ++i) logarithms[i] = logarithms[i - 1] * trapdoor_.tau;
    });
    return logarithms;
  }

  const Circuit& circuit_;
  Trapdoor trapdoor_;
  QapValues qap_;
  Fr gamma_inverse_ = trapdoor_.gamma.inverse();
  Fr delta_inverse_ = trapdoor_.delta.inverse();
};

template <class Group>
Affine<Group> times_generator(const Fr& scalar) {
  return (scalar * Point<Group>::generator()).affine();
}

}  // namespace

VerifyingKey run_setup(const Circuit& circuit, const Trapdoor& trapdoor, Backend& backend,
                       std::span<uint8_t> file, const Progress& progress) {
  progress(0, file.size());
  const Logarithms logarithms(circuit, trapdoor);

  VerifyingKey key{.alpha = times_generator<G1>(trapdoor.alpha),
                   .beta_g1 = times_generator<G1>(trapdoor.beta),
                   .beta = times_generator<G2>(trapdoor.beta),
                   .gamma = times_generator<G2>(trapdoor.gamma),
                   .delta_g1 = times_generator<G1>(trapdoor.delta),
                   .delta = times_generator<G2>(trapdoor.delta),
                   .inputs = std::vector<Affine<G1>>(circuit.input_count)};
  parallel_for(key.inputs.size(),
               [&](size_t i) { key.inputs[i] = times_generator<G1>(logarithms.of_input(i)); });
  std::ranges::copy(key.encode(), file.begin());

  const KeyLayout layout = KeyLayout::of(circuit);
  for (const Section section : kSections) {
    const uint64_t offset = layout.offset(section);
    std::ranges::copy(big_endian(layout.count(section)), &file[layout.count_offset(section)]);
    backend.multiply_generator(section, logarithms.of_section(section),
                               file.subspan(offset, layout.size(section)),
                               [&](uint64_t points, uint64_t /*total*/) {
                                 progress(offset + points * point_size(section), file.size());
                               });
  }
  return key;
}

}  // namespace grotto
