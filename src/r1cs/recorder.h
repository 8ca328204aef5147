#pragma once

#include <any>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

#include "r1cs/circuit.h"
#include "r1cs/linear_combination.h"

namespace grotto {

// One use of a repeated gadget. Uses with equal names must make equal rows, so the name has to
// spell out any constants that the gadget folds in.
struct GadgetUse {
  std::string name;
  std::vector<Variable> ports;  // Every outside variable that the rows mention, except kOne.
};

// Visits the variables of a gadget's result. Result types add their own overloads.
template <std::ranges::range Range>
void for_each_variable(Range& results, const auto& visit) {
  for (auto& result : results) for_each_variable(result, visit);
}

// Collects rows into blocks. A repeated gadget is run once and placed ever after. The rows between
// two gadgets become a block too, shared with any equal one.
class Recorder {
 public:
  Recorder();

  Variable new_input() { return kOne.after(circuit_.input_count++); }
  Variable new_aux(unsigned count, bool is_field);
  void add_row(const Constraint& constraint);

  template <class Body>
  auto place(const GadgetUse& use, Body&& body);

  Circuit finish() &&;

 private:
  struct KnownGadget {
    uint32_t block;
    std::any result;  // With variables numbered from the block's first.
  };

  struct HashFr {
    size_t operator()(const Fr& value) const { return value.hash(); }
  };

  void begin_gadget(const GadgetUse& use);
  uint32_t end_gadget(const GadgetUse& use);
  uint32_t close_draft();
  void close_loose_rows();
  void add_placement(uint32_t block, std::span<const Variable> ports);
  uint32_t wire_for(Variable variable);
  uint32_t coefficient_index(const Fr& coefficient);

  Circuit circuit_;
  std::unordered_map<Fr, uint32_t, HashFr> coefficient_indices_;
  std::unordered_multimap<size_t, uint32_t> blocks_by_hash_;
  std::unordered_map<std::string, KnownGadget> gadgets_;

  // The block being recorded. Its variables follow the circuit_.aux_count already placed.
  Block draft_;
  std::vector<Variable> draft_ports_;
  std::unordered_map<uint32_t, uint32_t> draft_port_of_;
  bool in_gadget_ = false;
};

template <class Body>
auto Recorder::place(const GadgetUse& use, Body&& body) {
  using Result = std::invoke_result_t<Body>;
  close_loose_rows();
  const uint32_t first = circuit_.aux_count;

  auto known = gadgets_.find(use.name);
  if (known == gadgets_.end()) {
    begin_gadget(use);
    Result result = std::forward<Body>(body)();
    for_each_variable(result, [&](Variable& variable) {
      if (variable == kOne) return;
      if (variable.is_input() || variable.id < first) {
        throw std::logic_error(use.name + " returns a variable it did not make");
      }
      variable.id -= first;
    });
    known = gadgets_.emplace(use.name, KnownGadget{end_gadget(use), std::move(result)}).first;
  } else {
    add_placement(known->second.block, use.ports);
  }

  auto result = std::any_cast<Result>(known->second.result);
  for_each_variable(result, [&](Variable& variable) {
    if (variable != kOne) variable.id += first;
  });
  return result;
}

}  // namespace grotto
