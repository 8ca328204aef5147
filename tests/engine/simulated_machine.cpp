#include "engine/simulated_machine.h"

#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

const Circuit& any_circuit() {
  static const Circuit circuit = toy_circuit(0);
  return circuit;
}

Footprint footprint_of(ProofKind kind, Keys keys, const Room& room) {
  Footprint size = pretend_footprint(kind, keys, room);
  size.host_bytes = kMiB;
  return size;
}

class SimulatedKey final : public LoadedKey {
 public:
  SimulatedKey(SimulatedMachine::Card& card, HostCopy& copy, const Footprint& size,
               size_t batch_limit, size_t seats)
      : card_(card), copy_(copy), size_(size), batch_limit_(batch_limit), seats_(seats) {
    card.used += size.device_bytes;
  }
  SimulatedKey(const SimulatedKey&) = delete;
  SimulatedKey& operator=(const SimulatedKey&) = delete;
  ~SimulatedKey() override { card_.used -= size_.device_bytes; }

  Footprint footprint() const override { return size_; }
  size_t batch_limit() const override { return batch_limit_; }
  size_t carousel_seats() const override { return seats_; }

  QuotientSum sum_quotient(const SharedWitness& /*witness*/,
                           const Checkpoint& /*checkpoint*/) override {
    return {.use = {{Span()}}};
  }

  BatchSums sum_witnesses(WitnessBatch batch, const Checkpoint& /*checkpoint*/) override {
    EXPECT_LE(batch.size(), batch_limit_);
    return {std::vector<WitnessSums>(batch.size()), {{Span()}}};
  }

  uint64_t bytes_not_copied(CopyExtent extent) const override {
    return count_gaps(pieces_in(copy_, size_, extent));
  }

  std::optional<std::string> copy_to_host(CopyExtent extent, uint64_t most_bytes,
                                          const Progress& /*progress*/) override {
    fill_gaps(copy_, pieces_in(copy_, size_, extent), most_bytes, {});
    return std::nullopt;
  }

 private:
  SimulatedMachine::Card& card_;
  HostCopy& copy_;
  Footprint size_;
  size_t batch_limit_;
  size_t seats_;
};

}  // namespace

SimulatedMachine::SimulatedMachine(const EngineSettings& settings,
                                   const std::vector<uint64_t>& card_sizes, Keys keys)
    : settings(settings), keys_(keys) {
  for (const uint64_t size : card_sizes) {
    devices.push_back({"simulated", static_cast<unsigned>(cards.size()), size});
    cards.push_back({size});
  }
}

void SimulatedMachine::perform(Task& task) {
  std::visit([&](auto& work) { this->perform(task, work); }, task.work);
}

void SimulatedMachine::perform(Task& /*task*/, work::Decode& work) {
  work.statement->value = {circuit_of(work.request.kind),
                           std::vector<Partition>(work.request.partition_index)};
}

void SimulatedMachine::perform(Task& task, work::OpenFiles& work) {
  const ProofKind kind = task.circuit.value().kind;
  work.opened = std::make_shared<OpenKey>();
  work.opened->circuit =
      work.circuit ? work.circuit : std::make_shared<Held<Circuit>>(ledger.record_circuit(kMiB));
  work.opened->verifying_key = std::make_shared<VerifyingKey>();
  const auto footprint_in = [&](size_t /*device*/, Room room) {
    room.urgency = policy_of(kind).urgency;
    return footprint_of(kind, keys_, room);
  };
  work.fit = CircuitFit::of(*task.circuit, any_circuit(), devices, footprint_in, settings);
  work.fit.witness_bytes = witness_size(kind);
}

void SimulatedMachine::perform(Task& /*task*/, work::MakeWitness& work) {
  work.witness->value.emplace(any_circuit());
}

void SimulatedMachine::perform(Task& task, work::Verify& work) {
  if (work.sums.h != Point<G1>()) throw Error(Cause::device, "a wrong proof");
  work.proof = {static_cast<uint8_t>(task.partitions.at(0))};
}

void SimulatedMachine::perform(Task& /*task*/, work::ShrinkCopy& work) {
  work.source->copy.shrink_to(work.bytes_to_keep);
}

void SimulatedMachine::perform(Task& task, work::TestDevice& work) {
  const Card& card = cards[task.device.value()];
  if (card.used + card.neighbours >= card.size) throw Error(Cause::device_full, "out of memory");
  work.gave_known_answer = true;
}

void SimulatedMachine::perform(Task& task, work::Load& work) {
  Card& card = cards[task.device.value()];
  const uint64_t free = left_after(card.size, card.used + card.neighbours);
  work.room.device_bytes = std::min(work.room.device_bytes, free);
  const Footprint size = footprint_of(task.circuit.value().kind, keys_, work.room);
  if (size.on_device() > free) {
    EXPECT_GT(card.neighbours, 0) << "the scheduler's own keys left no room";
    throw Error(Cause::device_full, "out of memory");
  }
  task.key->loaded = std::make_unique<SimulatedKey>(card, task.key->source->copy, size,
                                                    size.streamed_bytes > 0 ? 4 : 1,
                                                    pretend_seats(keys_, work.room));
}

void SimulatedMachine::perform(Task& task, work::GrowCopy& work) {
  work.warning = task.key->loaded->copy_to_host(work.extent, work.most_bytes, {});
  const OpenKey& source = *task.key->source;
  EXPECT_LE(source.copy.size_in_bytes(), source.copy_memory.bytes());
}

void SimulatedMachine::perform(Task& task, work::Unload& /*work*/) { task.key->loaded.reset(); }

void SimulatedMachine::perform(Task& task, work::SumQuotient& work) {
  work.result = task.key->loaded->sum_quotient(work.witness, {});
}

void SimulatedMachine::perform(Task& task, work::SumWitnesses& work) {
  work.result = task.key->loaded->sum_witnesses(work.batch, {});
}

}  // namespace grotto::test
