#include "r1cs/circuit.h"

#include <utility>

namespace grotto {
namespace {

struct WiresUsed {
  Bitmap own;
  Bitmap ports;
};

WiresUsed wires_used(const Block& block, Matrix matrix) {
  WiresUsed used{Bitmap(block.variable_count()), Bitmap(block.port_count)};
  for (uint32_t row = 0; row < block.row_count(); ++row) {
    for (const Term& term : block.row(row, matrix)) {
      ((term.wire & Term::kPortFlag) != 0 ? used.ports : used.own)
          .set(term.wire & ~Term::kPortFlag);
    }
  }
  return used;
}

IndexSet variables_in(const Circuit& circuit, Matrix matrix) {
  std::vector<WiresUsed> by_block;
  by_block.reserve(circuit.blocks.size());
  for (const Block& block : circuit.blocks) by_block.push_back(wires_used(block, matrix));

  Bitmap variables(circuit.variable_count());
  for (const Placement& placement : circuit.placements) {
    const WiresUsed& used = by_block[placement.block];
    variables.merge(placement.first_variable, used.own);
    for (size_t port = 0; port < used.ports.size(); ++port) {
      if (used.ports.test(port)) variables.set(circuit.ports[placement.first_port + port]);
    }
  }
  return IndexSet(std::move(variables));
}

template <class T>
uint64_t size_of(const std::vector<T>& items) {
  return items.size() * sizeof(T);
}

}  // namespace

std::span<const Term> Block::shortest_a(uint32_t row_index) const {
  const auto a = row(row_index, Matrix::a);
  const auto b = row(row_index, Matrix::b);
  const auto c = row(row_index, Matrix::c);
  return b.size() == 1 && b[0] == kOneTerm && c.size() < a.size() ? c : a;
}

void Circuit::classify_variables() {
  Bitmap is_field(variable_count());
  is_field.set_range(0, input_count);
  for (const Placement& placement : placements) {
    is_field.merge(placement.first_variable, blocks[placement.block].is_field);
  }
  fields = IndexSet(std::move(is_field));
  in_a = variables_in(*this, Matrix::a);
  in_b = variables_in(*this, Matrix::b);
}

uint64_t Circuit::size_in_bytes() const {
  uint64_t size = size_of(coefficients) + size_of(placements) + size_of(ports);
  for (const Block& block : blocks) size += size_of(block.terms) + size_of(block.term_starts);
  return size + 3 * (size_of(fields.words()) + size_of(fields.word_ranks()));
}

}  // namespace grotto
