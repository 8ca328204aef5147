// The heavy arithmetic of Groth16, as the prover and the setup ask for it.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/progress.h"
#include "base/time.h"
#include "groth16/host_copy.h"
#include "groth16/proving_key.h"
#include "groth16/urgency.h"
#include "r1cs/witness.h"

namespace grotto {

// A witness z, multiplied into the sections of a key.
struct WitnessSums {
  Point<G1> a;  // Σ z_i · [u_i(τ)]
  Point<G2> b;  // Σ z_i · [v_i(τ)]
  Point<G1> l;  // Σ z_i · [(β·u_i(τ) + α·v_i(τ) + w_i(τ)) / δ], over the aux variables

  void add(Sum sum, const Point<G1>& point) { (sum == Sum::a ? a : l) += point; }
  void add(Sum /*sum*/, const Point<G2>& point) { b += point; }

  bool operator==(const WitnessSums&) const = default;
};

struct KeySums {
  WitnessSums witness;
  // [h(τ) · Z(τ) / δ], for the quotient h of the witness. A derived key divides the total of this
  // and `witness.l` between the two in another way, so sums of the two forms cannot be mixed.
  Point<G1> h;
};

using SharedWitness = std::shared_ptr<const Witness>;
using WitnessBatch = std::span<const SharedWitness>;

// Called wherever long work could stop. It throws to stop it. It also shows that the work goes on.
using Checkpoint = std::function<void()>;

// What one call took of a device.
struct DeviceUse {
  std::vector<Span> spans;   // The time that it spent on each stage, in order.
  uint64_t bus_bytes = 0;    // Sent to it.
  std::optional<Span> ride;  // On the key's carousel, while the device did other work too.
};

struct QuotientSum {
  Point<G1> h;
  DeviceUse use;
};

struct BatchSums {
  std::vector<WitnessSums> members;
  DeviceUse use;
};

struct Footprint {
  uint64_t device_bytes = 0;
  uint64_t workspace_bytes = 0;  // On the device too, but keys never used at once share it.
  uint64_t host_bytes = 0;
  uint64_t streamed_bytes = 0;  // Of bases that have to cross the bus each time they are used.
  uint64_t streamed_for_each_partition = 0;  // The quotient's part of those.

  uint64_t on_device() const { return device_bytes + workspace_bytes; }
};

// What a key may take, and what it is for.
struct Room {
  uint64_t device_bytes = UINT64_MAX;  // With the workspace.
  size_t job_partitions = 1;
  size_t carousel_seats = 1;
  uint64_t copy_bytes = 0;     // The most that the host's copy could take.
  uint64_t witness_bytes = 0;  // The host's memory for witnesses, beside a copy of that size.
  Urgency urgency = Urgency::normal;  // Critical keys have a workspace apart from the others'.
  bool is_for_known_answer = false;   // Small as it is, it must run the kernels of a large key.
};

// Which of a loaded key's bases are to go into the host's copy.
enum class CopyExtent : uint8_t { streamed, resident };

// A key, and the memory to work with it, on one device.
class LoadedKey {
 public:
  // This many sums may be under way at once, so that one's upload hides behind another's work.
  static constexpr size_t kOverlap = 2;

  virtual ~LoadedKey() = default;

  // Nothing more is allocated on the device for a proof.
  virtual Footprint footprint() const = 0;

  // The largest batch. Its members share one reading of streamed bases, and the additions of the
  // bases that lie under bits. It is 1 if there would be nothing to share.
  virtual size_t batch_limit() const { return 1; }

  // If not zero, L, A and B stream on a carousel: this many calls of `sum_witnesses` share one
  // reading of them whenever each began, and quotients go on meanwhile.
  virtual size_t carousel_seats() const { return 0; }

  // The two halves of a proof's work, which may be done in either order and on different devices.
  // A witness must satisfy the circuit; if it does not, its proof will not verify.
  virtual QuotientSum sum_quotient(const SharedWitness& witness, const Checkpoint& checkpoint) = 0;
  virtual BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& checkpoint) = 0;

  KeySums sum_all(Witness witness) {
    const std::array<SharedWitness, 1> batch{std::make_shared<Witness>(std::move(witness))};
    return {sum_witnesses(batch, [] {}).members.front(), sum_quotient(batch[0], [] {}).h};
  }

  // Adds up to `most_bytes` to the host's copy. A host that will not give or pin the memory is no
  // error, since the files serve too: the result is then a warning for the operator.
  virtual std::optional<std::string> copy_to_host(CopyExtent /*extent*/, uint64_t /*most_bytes*/,
                                                  const Progress& /*progress*/) {
    return std::nullopt;
  }
  virtual uint64_t bytes_not_copied(CopyExtent /*extent*/) const { return 0; }
};

struct DeviceInfo {
  std::string name;
  unsigned ordinal = 0;
  uint64_t total_bytes = 0;    // Zero if it has no memory of its own.
  uint64_t context_bytes = 0;  // What this process holds there with no key loaded.
  std::string pci_address;     // Such as "0000:41:00.0". These two are empty for the CPU.
  std::string uuid;            // As nvidia-smi writes it, with "GPU-" in front.

  bool is_gpu() const { return total_bytes != 0; }
  std::string label() const { return is_gpu() ? fmt::format("GPU {}", ordinal) : "the CPU"; }

  // With what nvidia-smi and the kernel's log know the card by, since they may number it otherwise.
  std::string full_name() const {
    return uuid.empty() ? name : fmt::format("{}, PCI {}, {}", name, pci_address, uuid);
  }
};

// One device. All its methods may be called from several threads.
class Backend {
 public:
  virtual ~Backend() = default;

  virtual DeviceInfo info() const = 0;  // Without touching the device.
  virtual uint64_t free_bytes() { return 0; }

  // What the key would take of this room. If that is too small, the least it can do with.
  virtual Footprint footprint(const KeyShape& shape, const Room& room) const = 0;

  // Takes the bases from `copy` where it has them. It and the key must outlive the result. The key
  // takes less than the room if less is free, and the error's cause is `device_full` if too little
  // is.
  virtual std::unique_ptr<LoadedKey> load(const ProvingKey& key, HostCopy& copy, Room room,
                                          const Progress& progress) = 0;

  // What the device has found out about itself since it was last asked, for the log.
  virtual std::optional<std::string> take_remark() { return std::nullopt; }

  // Writes scalar · generator for each non-zero scalar, encoded as the section's points are.
  virtual void multiply_generator(Section section, std::span<const Fr> scalars,
                                  std::span<uint8_t> encoded, const Progress& progress) = 0;
};

using Backends = std::vector<std::unique_ptr<Backend>>;

}  // namespace grotto
