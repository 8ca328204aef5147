#include "r1cs/recorder.h"

#include <utility>

namespace grotto {
namespace {

size_t hash_of(const Block& block) {
  const std::string_view terms(reinterpret_cast<const char*>(block.terms.data()),
                               block.terms.size() * sizeof(Term));
  return std::hash<std::string_view>()(terms) + block.variable_count();
}

}  // namespace

Recorder::Recorder() {
  coefficient_index(Fr::one());  // Becomes Term::kUnitCoefficient.
  new_input();                   // Becomes kOne.
}

Variable Recorder::new_aux(unsigned count, bool is_field) {
  const Variable first{circuit_.aux_count + draft_.variable_count()};
  for (unsigned i = 0; i < count; ++i) draft_.is_field.push_back(is_field);
  return first;
}

void Recorder::add_row(const Constraint& constraint) {
  for (const LinearCombination* side : {&constraint.a, &constraint.b, &constraint.c}) {
    for (const auto& [variable, coefficient] : side->simplified()) {
      draft_.terms.push_back({wire_for(variable), coefficient_index(coefficient)});
    }
    draft_.term_starts.push_back(draft_.terms.size());
  }
}

Circuit Recorder::finish() && {
  close_loose_rows();
  for (uint32_t input = 0; input < circuit_.input_count; ++input) {
    add_row({kOne.after(input), {}, {}});
  }
  close_draft();

  // Only now is it known where the aux variables start in z.
  for (Placement& placement : circuit_.placements) placement.first_variable += circuit_.input_count;
  for (uint32_t& port : circuit_.ports) {
    port = Variable{port}.is_input() ? port - kOne.id : port + circuit_.input_count;
  }
  circuit_.classify_variables();
  return std::move(circuit_);
}

void Recorder::begin_gadget(const GadgetUse& use) {
  for (const Variable port : use.ports) wire_for(port);
  if (draft_ports_ != use.ports) throw std::logic_error(use.name + " has a port twice");
  in_gadget_ = true;
}

uint32_t Recorder::end_gadget(const GadgetUse& use) {
  if (draft_ports_ != use.ports) throw std::logic_error(use.name + " uses an undeclared port");
  in_gadget_ = false;
  return close_draft();
}

void Recorder::close_loose_rows() {
  if (in_gadget_) throw std::logic_error("repeated gadgets cannot nest");
  if (draft_.row_count() > 0 || draft_.variable_count() > 0) close_draft();
}

uint32_t Recorder::close_draft() {
  Block block = std::exchange(draft_, {});
  block.port_count = 1 + draft_ports_.size();

  const size_t hash = hash_of(block);
  const auto [first, last] = blocks_by_hash_.equal_range(hash);
  const auto equal = std::find_if(
      first, last, [&](const auto& entry) { return circuit_.blocks[entry.second] == block; });
  const uint32_t index = equal != last ? equal->second : circuit_.blocks.size();
  if (equal == last) {
    blocks_by_hash_.emplace(hash, index);
    circuit_.blocks.push_back(std::move(block));
  }

  add_placement(index, draft_ports_);
  draft_ports_.clear();
  draft_port_of_ = {};
  return index;
}

void Recorder::add_placement(uint32_t block, std::span<const Variable> ports) {
  const Block& placed = circuit_.blocks[block];
  if (placed.port_count != 1 + ports.size()) throw std::logic_error("two gadgets share a name");
  circuit_.placements.push_back({.block = block,
                                 .first_row = circuit_.row_count,
                                 .first_variable = circuit_.aux_count,
                                 .first_port = static_cast<uint32_t>(circuit_.ports.size())});
  circuit_.ports.push_back(kOne.id);
  for (const Variable port : ports) circuit_.ports.push_back(port.id);
  circuit_.row_count += placed.row_count();
  circuit_.aux_count += placed.variable_count();
}

uint32_t Recorder::wire_for(Variable variable) {
  if (variable == kOne) return Block::kOneTerm.wire;
  if (!variable.is_input() && variable.id >= circuit_.aux_count) {
    return variable.id - circuit_.aux_count;
  }
  const auto [entry, is_new] = draft_port_of_.try_emplace(variable.id, 1 + draft_ports_.size());
  if (is_new) draft_ports_.push_back(variable);
  return Term::kPortFlag | entry->second;
}

uint32_t Recorder::coefficient_index(const Fr& coefficient) {
  const auto [entry, is_new] =
      coefficient_indices_.try_emplace(coefficient, circuit_.coefficients.size());
  if (is_new) circuit_.coefficients.push_back(coefficient);
  return entry->second;
}

}  // namespace grotto
