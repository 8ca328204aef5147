#pragma once

#include <condition_variable>
#include <set>

#include "engine/engine.h"
#include "support/helpers.h"

namespace grotto::test {

// Streamed keys take what room there is, work in batches, and stop when they are asked to.
enum class Keys : uint8_t { resident, streamed };

// An engine on pretend devices, whose every step a test can hold up, watch or spoil. The proofs
// are real ones of a toy circuit, because the engine verifies them.
//
// A step is named "decode 7", "witness 7.0", "evaluate 7.0 on 1", "batch 7.0 7.1 on 1",
// "load porep on 1" or "unload porep on 1", where 7 is a request's number and .0 its partition.
class Rig final : public Observer {
 public:
  // Keys take 30 GiB for porep, 20 for snap, 40 for wpost and 0.5 for winning.
  explicit Rig(const std::vector<uint64_t>& device_gibibytes = {200}, EngineSettings settings = {},
               Keys keys = Keys::resident);
  Rig(const Rig&) = delete;
  Rig& operator=(const Rig&) = delete;
  ~Rig() override;

  Engine& engine() { return *engine_; }

  Ticket submit(ProofKind kind, uint64_t number, size_t partitions = 1,
                Priority priority = Priority::normal, size_t payload_size = 0);

  // Waits for the outcome, and checks that any proof is that of request `number`.
  const Outcome& outcome(const Ticket& ticket, uint64_t number) const;
  bool proves(const Ticket& ticket, uint64_t number) const {
    return !outcome(ticket, number).proof.empty();
  }

  // These take regular expressions, to be found in the names of steps.
  void hold(const std::string& steps);
  void release(const std::string& steps);
  void fail(const std::string& steps, const Error& error, size_t times = SIZE_MAX);
  void corrupt(const std::string& steps);  // An evaluation gives wrong sums.
  void wait_for(const std::string& steps, size_t count = 1);
  std::vector<std::string> begun(const std::string& steps) const;

  void wait_until(const std::function<bool(const EngineStatus&)>& holds);

  // The numbers of the requests, in the order they were answered.
  std::vector<uint64_t> answered() const;
  size_t retries() const;

  void job_ended(const JobTag& job, const Outcome& outcome) override;
  void retried(const JobTag& job, size_t device, const Error& error) override;

  void note(const std::string& step);

  // Notes a step, waits while it is held, and throws if it is to fail. Returns whether to corrupt
  // it. `while_held` is called now and then during the wait.
  bool pass(const std::string& step, const std::function<void()>& while_held = [] {});

 private:
  struct Failure {
    std::string steps;
    Error error;
    size_t times;
  };

  Statement decode(const Request& request);

  TempDir dir_;
  std::filesystem::path key_path_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> held_;
  std::set<std::string> corrupted_;
  std::vector<Failure> failures_;
  std::vector<std::string> begun_;
  std::vector<uint64_t> answered_;
  size_t retries_ = 0;

  std::unique_ptr<Engine> engine_;
};

}  // namespace grotto::test
