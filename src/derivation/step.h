#pragma once

#include <optional>

#include "derivation/crew.h"
#include "derivation/scratch.h"

namespace grotto::derivation {

// What a key is derived from, and where it goes.
struct Job {
  const KeyFile& key;
  const Circuit& circuit;
  const Witness& reference;
  const Witness& trial;  // The result is tested with it. It must satisfy the circuit.
  std::filesystem::path destination;
  std::optional<std::filesystem::path> scratch_parent;  // By default, the destination's folder.
};

struct Workshop {
  const Job& job;
  Crew& crew;
  const ScratchFolder& scratch;
};

// A step makes one file in the scratch folder from those of earlier steps, and changes no other. So
// one that was cut short is simply done again.
struct Step {
  std::string name;
  std::vector<std::string> inputs;
  uint64_t bytes = 0;
  uint64_t temporary_bytes = 0;
  uint64_t cost = 0;
  std::function<void(const Workshop&, const ScratchFile& result)> run;
};

}  // namespace grotto::derivation
