#include "engine/pretend_machine.h"

#include <thread>

#include "backend/cpu/cpu_backend.h"
#include "engine/pretend_device.h"
#include "filecoin/reference_witness.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

// Only a test that is already failing waits this long.
constexpr auto kPatience = std::chrono::seconds(60);
constexpr auto kPoll = std::chrono::milliseconds(1);
constexpr const char* kDerivedName = "toy.derived";

bool matches(const std::string& step, const std::string& pattern) {
  return testing::Value(step, testing::ContainsRegex(pattern));
}

bool matches_any(const std::string& step, const std::set<std::string>& patterns) {
  return std::ranges::any_of(patterns,
                             [&](const std::string& pattern) { return matches(step, pattern); });
}

Point<G1> damage_of(Damage damage, size_t step_number) {
  if (damage == Damage::outside_subgroup) return Point(point_outside_subgroup());
  return Fr(damage == Damage::erratic ? step_number : 1) * Point<G1>::generator();
}

}  // namespace

PretendMachine::PretendMachine()
    : key_path_(dir_.write("toy.params", as_text(toy_key(toy_circuit(0), *cpu::make_backend())))) {}

Catalog PretendMachine::catalog() {
  return {[this](const Request& request) { return decode(request); }, pretend_circuit,
          [this](const CircuitId& id) {
            pass(fmt::format("open {}", kind_name(id.kind)));
            return KeyFile(key_path_);
          },
          [this](const CircuitId& id, const Circuit& circuit, const VerifyingKey& key) {
            std::optional<DerivedKeyFile> file;
            const std::filesystem::path path = dir_.path() / kDerivedName;
            if (has_derived_key(id.kind) && std::filesystem::exists(path))
              file.emplace(path).check_fits(circuit, key);
            return file;
          }};
}

std::filesystem::path PretendMachine::offer_derived_key(ByteView contents) const {
  return dir_.write(kDerivedName, as_text(contents));
}

Backends PretendMachine::devices(const std::vector<uint64_t>& gibibytes, Keys keys) {
  Backends devices;
  for (const uint64_t size : gibibytes)
    devices.push_back(make_pretend_device(*this, devices.size(), size * kGiB, keys));
  return devices;
}

Request PretendMachine::request(ProofKind kind, uint64_t number, size_t partitions,
                                size_t payload_size) {
  return {.kind = kind,
          .vanilla_proof = std::string(payload_size, ' '),
          .sector_number = number,
          .partition_index = static_cast<uint32_t>(partitions)};
}

bool PretendMachine::is_proof(ByteView proof, uint64_t number, size_t partitions) const {
  Statement statement{.circuit = CircuitId::all()[0]};
  for (size_t k = 0; k < partitions; ++k)
    statement.partitions.push_back(toy_partition(number * kSeedsPerRequest + k, 0));
  return error_of([&] { verify(KeyFile(key_path_).verifying_key(), statement, proof); }) ==
         "(no error)";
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
