#include "engine/pretend_machine.h"

#include <thread>

#include "backend/cpu/cpu_backend.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

// Only a test that is already failing waits this long.
constexpr auto kPatience = std::chrono::seconds(60);
constexpr auto kPoll = std::chrono::milliseconds(1);

constexpr uint64_t kWorkspace = 8 * kGiB;

constexpr size_t kKindOffset = 100;

// A partition's seed holds its request's number and its index.
constexpr uint64_t kSeedsPerRequest = 100;

bool matches(const std::string& step, const std::string& pattern) {
  return testing::Value(step, testing::ContainsRegex(pattern));
}

bool matches_any(const std::string& step, const std::set<std::string>& patterns) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches(step, pattern); });
}

// The kinds' circuits are told apart by a count that nothing else reads.
Circuit circuit_of(const CircuitId& id) {
  Circuit circuit = toy_circuit(0);
  circuit.coefficients.resize(kKindOffset + static_cast<size_t>(id.kind));
  return circuit;
}

ProofKind kind_of(const Circuit& circuit) {
  return kProofKinds.at(circuit.coefficients.size() - kKindOffset);
}

std::string name_of(const Witness& witness) {
  const uint64_t seed = witness.fields[1].limbs()[0];
  return fmt::format("{}.{}", seed / kSeedsPerRequest, seed % kSeedsPerRequest);
}

Point<G1> damage_of(Damage damage, size_t step_number) {
  if (damage == Damage::outside_subgroup) return Point(point_outside_subgroup());
  return Fr(damage == Damage::erratic ? step_number : 1) * Point<G1>::generator();
}

// The key of the known-answer test.
class TestKey final : public LoadedKey {
 public:
  TestKey(std::unique_ptr<LoadedKey> real, const Point<G1>& damage)
      : real_(std::move(real)), damage_(damage) {}

  Footprint footprint() const override { return {}; }

  Evaluation evaluate(const Witness& witness, WitnessBatch batch,
                      const Checkpoint& checkpoint) override {
    Evaluation evaluation = real_->evaluate(witness, batch, checkpoint);
    evaluation.h += damage_;
    return evaluation;
  }

 private:
  std::unique_ptr<LoadedKey> real_;
  Point<G1> damage_;
};

class PretendDevice final : public Backend {
 public:
  PretendDevice(PretendMachine& machine, unsigned index, uint64_t size, Keys keys)
      : machine_(machine), index_(index), size_(size), keys_(keys) {}

  DeviceInfo info() const override { return {"pretend", index_, size_}; }

  Footprint footprint(const Circuit& circuit, const Room& room) const override {
    const uint64_t size = std::array{30 * kGiB, 20 * kGiB, 40 * kGiB, kGiB / 2}.at(
        static_cast<size_t>(kind_of(circuit)));
    if (keys_ == Keys::resident || room.urgency == Urgency::critical) return {.device_bytes = size};
    const uint64_t spare = kWorkspace + (room.urgency == Urgency::normal ? kGiB : 0);
    const uint64_t resident =
        std::clamp(room.device_bytes - std::min(room.device_bytes, spare), kMiB, size);
    return {.device_bytes = resident,
            .workspace_bytes = kWorkspace,
            .copy_bytes = std::min(room.copy_bytes, size - resident)};
  }

  std::unique_ptr<LoadedKey> load(std::shared_ptr<const KeyFile> file, const Circuit& circuit,
                                  Room room, const Progress& progress) override {
    if (circuit.coefficients.size() - kKindOffset >= kProofKinds.size()) {
      const Point<G1> damage = machine_.pass(fmt::format("test of {}", index_));
      return std::make_unique<TestKey>(cpu::make_backend()->load(file, circuit, room, progress),
                                       damage);
    }
    auto key = std::make_unique<Key>(*this, circuit, room);
    key->damage = machine_.pass("load " + key->name, [&] { progress(0, 1); });
    key->real = cpu::make_backend()->load(file, circuit, room, ignore_progress);
    return key;
  }

  void multiply_generator(Section /*section*/, std::span<const Fr> /*scalars*/,
                          std::span<uint8_t> /*encoded*/, const Progress& /*progress*/) override {
    FAIL() << "the engine makes no keys";
  }

 private:
  // It fails the test if the device's memory is overdrawn, or if it is freed under a partition.
  struct Key final : LoadedKey {
    Key(PretendDevice& owner, const Circuit& circuit, const Room& room)
        : device(owner),
          name(fmt::format("{} on {}", kind_name(kind_of(circuit)), owner.index_)),
          size(owner.footprint(circuit, room)),
          most_in_batch(owner.keys_ == Keys::streamed && room.urgency == Urgency::normal
                            ? room.batch_jobs * 16
                            : 1) {
      EXPECT_LE((device.used_ += size.device_bytes) + size.workspace_bytes, device.size_);
    }

    Key(const Key&) = delete;
    Key& operator=(const Key&) = delete;

    ~Key() override {
      EXPECT_EQ(users, 0);
      if (real) device.machine_.note("unload " + name);
      device.used_ -= size.device_bytes;
    }

    Footprint footprint() const override { return size; }
    size_t batch_limit() const override { return most_in_batch; }

    Evaluation evaluate(const Witness& witness, WitnessBatch batch,
                        const Checkpoint& checkpoint) override {
      EXPECT_LE(++users, kOverlap);
      const std::shared_ptr<void> leaving(nullptr, [&](void* /*nothing*/) { --users; });
      const auto pass = [&](const std::string& step) {
        return device.machine_.pass(
            fmt::format("{} on {}", step, device.index_),
            device.keys_ == Keys::streamed ? checkpoint : [] {});
      };
      Evaluation evaluation = real->evaluate(witness, batch, checkpoint);
      evaluation.h += damage + pass("evaluate " + name_of(witness));
      if (most_in_batch > 1 && !batch.empty()) {
        std::string step = "batch";
        for (const Witness* member : batch) step += " " + name_of(*member);
        evaluation.batch.back().l += pass(step);
      }
      return evaluation;
    }

    PretendDevice& device;
    std::string name;
    Footprint size;
    size_t most_in_batch;
    std::unique_ptr<LoadedKey> real;
    Point<G1> damage;
    std::atomic<size_t> users = 0;
  };

  PretendMachine& machine_;
  unsigned index_;
  uint64_t size_;
  Keys keys_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace

PretendMachine::PretendMachine()
    : key_path_(dir_.write("toy.params", as_text(toy_key(toy_circuit(0), *cpu::make_backend())))) {}

Catalog PretendMachine::catalog() {
  return {[this](const Request& request) { return decode(request); }, circuit_of,
          [this](const CircuitId& /*id*/) { return KeyFile(key_path_); }};
}

Backends PretendMachine::devices(const std::vector<uint64_t>& gibibytes, Keys keys) {
  Backends devices;
  for (const uint64_t size : gibibytes)
    devices.push_back(std::make_unique<PretendDevice>(*this, devices.size(), size * kGiB, keys));
  return devices;
}

Request PretendMachine::request(ProofKind kind, uint64_t number, size_t partitions,
                                size_t payload_size) {
  return {.kind = kind,
          .vanilla_proof = std::string(payload_size, ' '),
          .sector_number = number,
          .partition_index = static_cast<uint32_t>(partitions)};
}

void PretendMachine::check_proof(ByteView proof, uint64_t number) const {
  Statement statement{.circuit = CircuitId::all()[0]};
  for (size_t k = 0; k < proof.size() / 192; ++k)
    statement.partitions.push_back(toy_partition(number * kSeedsPerRequest + k, 0));
  EXPECT_NO_THROW(verify(KeyFile(key_path_).verifying_key(), statement, proof));
}

Statement PretendMachine::decode(const Request& request) {
  const uint64_t number = request.sector_number.value_or(0);
  pass(fmt::format("decode {}", number));
  Statement statement{.circuit = {request.kind, SectorSize::of_registered_proof(0)},
                      .size_in_bytes = request.payload_size()};
  for (size_t k = 0; k < request.partition_index; ++k) {
    Partition partition = toy_partition(number * kSeedsPerRequest + k, 0);
    partition.synthesis = [this, number, k, toy = partition.synthesis](Synthesizer& cs) {
      pass(fmt::format("witness {}.{}", number, k));
      toy(cs);
    };
    statement.partitions.push_back(std::move(partition));
  }
  return statement;
}

void PretendMachine::hold(const std::string& steps) {
  const std::scoped_lock lock(mutex_);
  held_.insert(steps);
}

void PretendMachine::hang(const std::string& steps) {
  const std::scoped_lock lock(mutex_);
  held_.insert(steps);
  hung_.insert(steps);
}

void PretendMachine::release(const std::string& steps) {
  const std::scoped_lock lock(mutex_);
  held_.erase(steps);
  changed_.notify_all();
}

void PretendMachine::fail(const std::string& steps, const Error& error, size_t times) {
  const std::scoped_lock lock(mutex_);
  failures_.push_back({steps, error, times});
}

void PretendMachine::corrupt(const std::string& steps, size_t times, Damage damage) {
  const std::scoped_lock lock(mutex_);
  failures_.push_back({steps, damage, times});
}

void PretendMachine::mend() {
  const std::scoped_lock lock(mutex_);
  held_.clear();
  failures_.clear();
  changed_.notify_all();
}

void PretendMachine::wait_for(const std::string& steps, size_t count) const {
  await([&] { return begun(steps).size() >= count; });
}

void PretendMachine::await(const std::function<bool()>& holds) const {
  const Clock::time_point start = Clock::now();
  while (!holds()) {
    if (Clock::now() - start > kPatience)
      throw std::runtime_error("it never happened: " + testing::PrintToString(begun(".")));
    std::this_thread::sleep_for(kPoll);
  }
}

std::vector<std::string> PretendMachine::begun(const std::string& steps) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> found;
  std::ranges::copy_if(begun_, std::back_inserter(found),
                       [&](const std::string& step) { return matches(step, steps); });
  return found;
}

void PretendMachine::note(const std::string& step) {
  const std::scoped_lock lock(mutex_);
  begun_.push_back(step);
}

Point<G1> PretendMachine::pass(const std::string& step, const std::function<void()>& while_held) {
  note(step);
  std::unique_lock lock(mutex_);
  while (matches_any(step, held_)) {
    if (!matches_any(step, hung_)) while_held();
    changed_.wait_for(lock, 5 * kPoll);
  }
  for (Failure& failure : failures_) {
    if (failure.times == 0 || !matches(step, failure.steps)) continue;
    --failure.times;
    if (const Error* error = std::get_if<Error>(&failure.result)) throw Error(*error);
    return damage_of(std::get<Damage>(failure.result), begun_.size());
  }
  return {};
}

}  // namespace grotto::test
