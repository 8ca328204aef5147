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

// A witness z, multiplied into the sections of a key.
struct WitnessSums {
  Point<G1> a;  // Σ z_i · [u_i(τ)]
  Point<G2> b;  // Σ z_i · [v_i(τ)]
  Point<G1> l;  // Σ z_i · [(β·u_i(τ) + α·v_i(τ) + w_i(τ)) / δ], over the aux variables

  bool operator==(const WitnessSums&) const = default;
};

struct KeySums {
  WitnessSums witness;
  Point<G1> h;  // [h(τ) · Z(τ) / δ], for the quotient h of the witness
};

using WitnessBatch = std::span<const Witness* const>;

// Called wherever long work could stop. It throws to stop it. It also shows that the work goes on.
using Checkpoint = std::function<void()>;

struct Evaluation {
  Point<G1> h;
  std::vector<WitnessSums> batch;
  std::vector<Span> spans;  // The time the device spent on each stage, in order.
  uint64_t bus_bytes = 0;   // Sent to the device.
};

struct Footprint {
  uint64_t device_bytes = 0;
  uint64_t workspace_bytes = 0;  // On the device too, but keys never used at once share it.
  uint64_t host_bytes = 0;
  uint64_t copy_bytes = 0;  // On the host too, but all the devices with this key share it.

  uint64_t on_device() const { return device_bytes + workspace_bytes; }
};

// What a key may take.
struct Room {
  uint64_t device_bytes = UINT64_MAX;  // With the workspace.
  uint64_t copy_bytes = 0;
  size_t batch_jobs = 1;
  Urgency urgency = Urgency::normal;  // Critical keys have a workspace apart from the others'.
};

// A key, and the memory to work with it, on one device.
class LoadedKey {
 public:
  // This many calls may be under way at once, so that one's upload hides behind another's work.
  static constexpr size_t kOverlap = 2;

  virtual ~LoadedKey() = default;

  // Nothing more is allocated on the device for a proof.
  virtual Footprint footprint() const = 0;

  // The largest batch. It is 1 unless bases stream to the device, which they do once for a batch.
  virtual size_t batch_limit() const { return 1; }

  // The quotient's sum for one witness, and the other sums for any number. A witness must satisfy
  // the circuit; if it does not, its proof will not verify.
  virtual Evaluation evaluate(const Witness& witness, WitnessBatch batch,
                              const Checkpoint& checkpoint) = 0;

  KeySums evaluate_alone(const Witness& witness) {
    const Evaluation evaluation = evaluate(witness, std::array{&witness}, [] {});
    return {evaluation.batch.front(), evaluation.h};
  }
};

struct DeviceInfo {
  std::string name;
  unsigned ordinal = 0;
  uint64_t total_bytes = 0;    // Zero if it has no memory of its own.
  uint64_t context_bytes = 0;  // What this process holds there with no key loaded.

  bool is_gpu() const { return total_bytes != 0; }
  std::string label() const { return is_gpu() ? fmt::format("GPU {}", ordinal) : "the CPU"; }
};

// One device. All its methods may be called from several threads.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo info() const = 0;  // Without touching the device.
  virtual uint64_t free_bytes() { return 0; }

  // What the key would take of this room. If that is too small, the least it can do with.
  virtual Footprint footprint(const Circuit& circuit, const Room& room) const = 0;

  // The file must fit the circuit, and the circuit must outlive the result. The key takes less than
  // the room if less is free, and the error's cause is `overloaded` if too little is.
  virtual std::unique_ptr<LoadedKey> load(std::shared_ptr<const KeyFile> file,
                                          const Circuit& circuit, Room room,
                                          const Progress& progress) = 0;

  // Writes scalar · generator for each non-zero scalar, encoded as the section's points are.
  virtual void multiply_generator(Section section, std::span<const Fr> scalars,
                                  std::span<uint8_t> encoded, const Progress& progress) = 0;
};

using Backends = std::vector<std::unique_ptr<Backend>>;

}  // namespace grotto
