#include "backend/plan/key_memory.h"

namespace grotto::cuda {

DeviceCircuit DeviceCircuit::take(Arena& arena, const Circuit& circuit) {
  size_t term_count = 0;
  size_t block_rows = 0;
  for (const Block& block : circuit.blocks) {
    block_rows += block.row_count();
    for (uint32_t row = 0; row < block.row_count(); ++row)
      term_count += block.shortest_a(row).size() + block.row(row, Matrix::b).size();
  }
  return {.row_count = circuit.row_count,
          .input_count = circuit.input_count,
          .coefficients = arena.take<Fr>(circuit.coefficients.size()),
          .terms = arena.take<Term>(term_count),
          .term_starts = arena.take<uint32_t>(2 * block_rows + 1),
          .placements = arena.take<Placement>(circuit.placements.size()),
          .ports = arena.take<uint32_t>(circuit.ports.size()),
          .fields = DeviceIndexSet::take(arena, circuit.variable_count())};
}

Ntt Ntt::take(Arena& arena, const Domain& domain, const Fr& shift, Direction direction) {
  std::vector<Pass> passes;
  unsigned log_stride = 0;
  for (unsigned left = (domain.log_size() - 1) / Pass::kMaxLogRows + 1; left > 0; --left) {
    const unsigned log_rows = (domain.log_size() - log_stride) / left;
    const unsigned log_low = std::min(log_stride, Pass::kLogLowColumns);
    const size_t rows = size_t{1} << log_rows;
    passes.push_back(
        {.log_rows = log_rows,
         .log_stride = log_stride,
         .low = arena.take<Fr>(log_stride > 0 || shift != Fr::one() ? rows << log_low : 0),
         .high = arena.take<Fr>(log_stride > log_low ? rows << (log_stride - log_low) : 0)});
    log_stride += log_rows;
  }
  if (direction == Direction::to_coefficients) std::ranges::reverse(passes);
  return {domain, shift, direction, arena.take<TwiddleTable::Piece>(TwiddleTable::kSize),
          std::move(passes)};
}

QuotientNtts QuotientNtts::take(Arena& arena, const Domain& domain) {
  using enum Ntt::Direction;
  return {Ntt::take(arena, domain, Fr::one(), to_coefficients),
          Ntt::take(arena, domain, Domain::coset_shift(), to_values),
          Ntt::take(arena, domain, Domain::coset_shift(), to_coefficients)};
}

DerivativeTables DerivativeTables::take(Arena& arena, const Circuit& circuit) {
  using enum Ntt::Direction;
  return {Ntt::take(arena, circuit.domain(), Fr::one(), to_coefficients),
          Ntt::take(arena, circuit.domain(), Fr::one(), to_values),
          DeviceWitness::take(arena, circuit, circuit.fields.count())};
}

KeyTables KeyTables::take(Arena& arena, const KeyShape& shape) {
  const Circuit& circuit = shape.circuit;
  const size_t staged_points = std::clamp<size_t>(circuit.domain().size() / 16, 16, 1 << 15);
  const auto take_for_scalars = [&]() -> decltype(for_scalars) {
    switch (shape.form()) {
      case KeyForm::plain:
        return QuotientNtts::take(arena, circuit.domain());
      case KeyForm::derived:
        break;
    }
    return DerivativeTables::take(arena, circuit);
  };
  KeyTables tables{.rows = DeviceCircuit::take(arena, circuit),
                   .for_scalars = take_for_scalars(),
                   .bad_points = arena.take<uint32_t>(kSumCount),
                   .staging = arena.take<Affine<G2>>(staged_points).bytes(),
                   .bad_staged_points = arena.take<uint32_t>(kSumCount)};
  for (size_t i = 0; i < kSumCount; ++i) {
    if (shape.sections[i].variables)
      tables.variables_with_bases[i] = DeviceIndexSet::take(arena, circuit.variable_count());
  }
  return tables;
}

}  // namespace grotto::cuda
