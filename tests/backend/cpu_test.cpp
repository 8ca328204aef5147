#include "backend/cpu/generator_table.h"
#include "backend/cpu/quotient.h"
#include "support/helpers.h"
#include "support/seeded.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

// Horner's rule, over coefficients in bit-reversed order.
Fr value_at(std::span<const Fr> coefficients, const Fr& x) {
  Fr value;
  for (size_t i = coefficients.size(); i-- > 0;) {
    value = value * x + coefficients[reverse_bits(i, std::countr_zero(coefficients.size()))];
  }
  return value;
}

TEST(CpuNtt, MatchesHornersRuleAndInverts) {
  Seeded random;
  for (const size_t size : {2, 4, 64, 1 << 14}) {
    const Domain domain = Domain::covering(size);
    const Fr shift = random.scalar();
    const std::vector<Fr> coefficients = random.scalars(size);
    std::vector<Fr> values = coefficients;
    const cpu::Ntt ntt(domain, shift);
    ntt.evaluate(values);
    for (size_t i = 0; i < size; i += 1 + size / 50) {
      ASSERT_EQ(values[i], value_at(coefficients, shift * domain.root().pow(i)));
    }
    ntt.interpolate(values);
    EXPECT_EQ(values, coefficients);
  }
}

TEST(CpuQuotient, DividesExactly) {
  const Circuit circuit = toy_circuit(3);
  const Witness witness = generate_witness(circuit, toy_partition(9, 3).synthesis);
  const Domain domain = circuit.domain();
  const Fr x = Seeded().scalar();

  // From the full rows, without the short cuts that the prover takes.
  const auto polynomial_at_x = [&](Matrix matrix) {
    std::vector<Fr> values(domain.size());
    for (const Placement& placement : circuit.placements) {
      const Block& block = circuit.blocks[placement.block];
      for (uint32_t row = 0; row < block.row_count(); ++row) {
        values[placement.first_row + row] =
            witness.evaluate(circuit, placement, block.row(row, matrix));
      }
    }
    cpu::Ntt(domain, Fr::one()).interpolate(values);
    return value_at(values, x);
  };

  const auto h = cpu::Quotient(domain)(cpu::evaluate_rows(circuit, witness));
  EXPECT_EQ(value_at(h, x) * domain.vanishing_at(x),
            polynomial_at_x(Matrix::a) * polynomial_at_x(Matrix::b) - polynomial_at_x(Matrix::c));
}

template <class Group>
void expect_plain_multiples(size_t table_for) {
  std::vector<Fr> scalars = Seeded().scalars(20);
  scalars.insert(scalars.end(), {Fr(), Fr::one(), -Fr::one(), Fr::power_of_two(200)});
  const auto multiples = cpu::GeneratorTable<Group>(table_for).multiply(scalars);
  for (size_t i = 0; i < scalars.size(); ++i)
    EXPECT_EQ(multiples[i], (scalars[i] * Point<Group>::generator()).affine());
}

TEST(CpuGeneratorTable, MatchesPlainMultiplication) {
  for (const size_t table_for : {1, 3000}) {
    expect_plain_multiples<G1>(table_for);
    expect_plain_multiples<G2>(table_for);
  }
}

}  // namespace
}  // namespace grotto::test
