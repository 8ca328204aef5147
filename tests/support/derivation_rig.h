#pragma once

#include "backend/cpu/cpu_backend.h"
#include "derivation/derivation.h"
#include "support/helpers.h"
#include "support/toy_circuit.h"

namespace grotto::test {

// A toy circuit's `.params` file, and what is needed to derive a key from it.
struct DerivationRig {
  explicit DerivationRig(size_t round_count) : rounds(round_count) {}

  Witness witness(uint64_t seed) const {
    return generate_witness(circuit, toy_partition(seed, rounds).synthesis);
  }

  derivation::Job job() const {
    return {key, circuit, reference, trial, destination, scratch_parent};
  }

  // Returns how many steps it found done.
  size_t derive(const derivation::Resources& resources) const {
    derivation::Derivation derivation(job(), resources);
    const size_t found = derivation.steps_done();
    uint64_t left = 1;
    derivation.run([&](uint64_t done, uint64_t total) { left = total - done; },
                   [](const std::string& /*step*/) {});
    EXPECT_EQ(left, 0) << "the steps' costs are not what their work reports";
    return found;
  }

  // Stops at the first report of progress once `steps` are done, which is within a later step.
  void derive_only(size_t steps, const derivation::Resources& resources) const {
    derivation::Derivation derivation(job(), resources);
    const auto stop = [&](uint64_t /*done*/, uint64_t /*total*/) {
      if (derivation.steps_done() >= steps) throw Error(Cause::host, "stopped");
    };
    EXPECT_EQ(error_of([&] { derivation.run(stop, [](const std::string& /*step*/) {}); }),
              "stopped");
    EXPECT_FALSE(std::filesystem::exists(destination));
  }

  bool equals_its_twin() const {
    return read_file(destination, kGiB) == toy_derived_key(circuit, reference, *backend);
  }

  size_t rounds;
  TempDir dir;
  std::unique_ptr<Backend> backend = cpu::make_backend();
  Circuit circuit = toy_circuit(rounds);
  KeyFile key{dir.write("toy.params", as_text(toy_key(circuit, *backend)))};
  Witness reference = witness(2);
  Witness trial = witness(5);
  std::filesystem::path destination = dir.path() / "derived" / "toy.derived";
  std::optional<std::filesystem::path> scratch_parent;
  std::filesystem::path scratch = destination.string() + ".scratch";
};

}  // namespace grotto::test
