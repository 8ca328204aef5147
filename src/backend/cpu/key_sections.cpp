#include "backend/cpu/key_sections.h"

#include "algebra/msm.h"
#include "backend/cpu/derivative.h"
#include "base/parallel.h"

namespace grotto::cpu {
namespace {

template <class Group>
LargeArray<Affine<Group>> read_section(const ProvingKey& key, const KeySection& section,
                                       const Advance& advance) {
  LargeArray<Affine<Group>> points(section.base_count);
  for (size_t first = 0; first < points.size(); first += kPointsPerStep) {
    const size_t count = std::min(kPointsPerStep, points.size() - first);
    key.read_points(section, first, std::span(points).subspan(first, count));
    advance(count * section.point_size());
  }
  return points;
}

class PlainBases final : public QuotientBases {
 public:
  PlainBases(const ProvingKey& key, const Advance& advance)
      : quotient_(key.circuit().domain()),
        h_(read_section<G1>(key, key.shape().sections.front(), advance)) {
    // H goes into the order of the quotient's coefficients, so that the MSM reads it straight
    // through.
    const unsigned log_size = key.circuit().domain().log_size();
    parallel_ranges(h_.size(), kPointsPerStep, [&](size_t begin, size_t end) {
      for (size_t place = begin; place < end; ++place) {
        const size_t partner = reverse_bits(place, log_size);
        if (place < partner) std::swap(h_[place], h_[partner]);
      }
    });
    for (const Affine<G1>& base : h_) h_list_.push_back(&base);
  }

  LargeArray<Fr> scalars_for(RowValues rows) const override { return quotient_(std::move(rows)); }

  // The top coefficient, which is last in either order, is zero and has no base.
  Point<G1> multiply(std::span<Fr> scalars) const override {
    return multi_scalar_multiply<G1>(h_list_, scalars.first(h_.size()));
  }

 private:
  Quotient quotient_;
  LargeArray<Affine<G1>> h_;
  std::vector<const Affine<G1>*> h_list_;
};

class DerivedBases final : public QuotientBases {
 public:
  DerivedBases(const ProvingKey& key, const Advance& advance)
      : derivative_(key.circuit().domain()),
        reference_(evaluate_rows(key.circuit(), key.read_reference())),
        g_(read_section<G1>(key, key.shape().sections.front(), advance)),
        constant_(key.constant()) {}

  LargeArray<Fr> scalars_for(RowValues rows) const override {
    return derivative_(std::move(rows), reference_);
  }

  Point<G1> multiply(std::span<Fr> scalars) const override {
    std::vector<const Affine<G1>*> bases;
    for (size_t row = 0; row < g_.size(); ++row) {
      if (scalars[row] == Fr()) continue;
      scalars[bases.size()] = scalars[row];
      bases.push_back(&g_[row]);
    }
    return multi_scalar_multiply<G1>(bases, scalars.first(bases.size())) + constant_;
  }

 private:
  Derivative derivative_;
  RowValues reference_;
  LargeArray<Affine<G1>> g_;
  Point<G1> constant_;
};

}  // namespace

template <class Group>
WitnessBases<Group>::WitnessBases(const ProvingKey& key, const KeySection& section,
                                  const Advance& advance)
    : section_(section), bases_(read_section<Group>(key, section, advance)) {}

template <class Group>
Point<Group> WitnessBases<Group>::multiply(const Circuit& circuit, const Witness& witness) const {
  std::vector<const Affine<Group>*> under_ones;
  std::vector<const Affine<Group>*> under_fields;
  std::vector<Fr> scalars;
  const Affine<Group>* base = bases_.data();
  for (uint32_t variable = 0; variable < circuit.variable_count(); ++variable) {
    if (!section_.variables->contains(variable)) continue;
    if (circuit.fields.contains(variable)) {
      under_fields.push_back(base);
      scalars.push_back(witness.value(circuit, variable));
    } else if (witness.bits.test(variable)) {
      under_ones.push_back(base);
    }
    ++base;
  }
  return sum_points<Group>(under_ones) + multi_scalar_multiply<Group>(under_fields, scalars);
}

template class WitnessBases<G1>;
template class WitnessBases<G2>;

std::unique_ptr<QuotientBases> read_quotient_bases(const ProvingKey& key, const Advance& advance) {
  switch (key.shape().form()) {
    case KeyForm::plain:
      return std::make_unique<PlainBases>(key, advance);
    case KeyForm::derived:
      break;
  }
  return std::make_unique<DerivedBases>(key, advance);
}

}  // namespace grotto::cpu
