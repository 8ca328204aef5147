// The heavy arithmetic of Groth16, as the prover and the setup ask for it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/progress.h"
#include "base/time.h"
#include "groth16/key_file.h"
#include "groth16/urgency.h"
#include "r1cs/witness.h"

namespace grotto {

// A witness z and its quotient h, multiplied into the sections of a key.
struct KeySums {
  Point<G1> a;  // Σ z_i · [u_i(τ)]
  Point<G2> b;  // Σ z_i · [v_i(τ)]
  Point<G1> l;  // Σ z_i · [(β·u_i(τ) + α·v_i(τ) + w_i(τ)) / δ], over the aux variables
  Point<G1> h;  // [h(τ) · Z(τ) / δ]
};

struct Evaluation {
  KeySums sums;
  std::vector<Span> spans;  // The time the device spent on each stage, in order.
};

// A key, and the memory to work with it, on one device.
class LoadedKey {
 public:
  // This many calls may be under way at once, so that one's upload hides behind another's work.
  static constexpr size_t kOverlap = 2;

  virtual ~LoadedKey() = default;

  // The witness must satisfy the circuit; if it does not, the proof will not verify.
  virtual Evaluation evaluate(const Witness& witness) = 0;
};

struct Footprint {
  uint64_t device_bytes = 0;
  uint64_t host_bytes = 0;
};

struct DeviceInfo {
  std::string name;
  unsigned ordinal = 0;
  uint64_t total_bytes = 0;  // Zero if it has no memory of its own.
  uint64_t free_bytes = 0;
};

// One device. All its methods may be called from several threads.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo info() const = 0;

  // All that load will allocate for this circuit. Nothing more is allocated on the device later.
  virtual Footprint footprint(const Circuit& circuit) const = 0;

  // The file must fit the circuit, and the circuit must outlive the result.
  virtual std::unique_ptr<LoadedKey> load(const KeyFile& file, const Circuit& circuit,
                                          Urgency urgency, const Progress& progress) = 0;

  // Writes scalar · generator for each non-zero scalar, encoded as the section's points are.
  virtual void multiply_generator(Section section, std::span<const Fr> scalars,
                                  std::span<uint8_t> encoded, const Progress& progress) = 0;
};

}  // namespace grotto
