#pragma once

#include <condition_variable>
#include <set>
#include <variant>

#include "engine/catalog.h"
#include "groth16/backend.h"
#include "support/helpers.h"

namespace grotto::test {

// Streamed keys take what room there is, work in batches, and stop when they are asked to.
enum class Keys : uint8_t { resident, streamed };

// An erratic step adds another point each time.
enum class Damage : uint8_t { wrong_point, outside_subgroup, erratic };

// Pretend devices and requests, whose every step a test can hold up, watch or spoil. The proofs are
// real ones of a toy circuit, because the engine verifies them.
//
// A step is named "decode 7", "witness 7.0", "evaluate 7.0 on 1", "batch 7.0 7.1 on 1", "test of
// 1", "load porep on 1" or "unload porep on 1", where 7 is a request's number and .0 its partition.
class PretendMachine {
 public:
  PretendMachine();

  Catalog catalog();

  // Keys take 30 GiB for porep, 20 for snap, 40 for wpost and 0.5 for winning.
  Backends devices(const std::vector<uint64_t>& gibibytes, Keys keys);

  static Request request(ProofKind kind, uint64_t number, size_t partitions,
                         size_t payload_size = 0);
  void check_proof(ByteView proof, uint64_t number) const;

  // These take regular expressions, to be found in the names of steps.
  void hold(const std::string& steps);
  void hang(const std::string& steps);  // Held with no sign of life.
  void release(const std::string& steps);
  void fail(const std::string& steps, const Error& error, size_t times = SIZE_MAX);
  // A damaged load spoils every evaluation with that key.
  void corrupt(const std::string& steps, size_t times = SIZE_MAX,
               Damage damage = Damage::wrong_point);
  void wait_for(const std::string& steps, size_t count = 1) const;
  std::vector<std::string> begun(const std::string& steps) const;

  void mend();  // Undoes all of those.
  void await(const std::function<bool()>& holds) const;

  void note(const std::string& step);

  // Notes a step, waits while it is held, and throws if it is to fail. Returns what to add to its
  // result. `while_held` is called now and then during the wait.
  Point<G1> pass(const std::string& step, const std::function<void()>& while_held = [] {});

 private:
  struct Failure {
    std::string steps;
    std::variant<Error, Damage> result;
    size_t times;
  };

  Statement decode(const Request& request);

  TempDir dir_;
  std::filesystem::path key_path_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> held_;
  std::set<std::string> hung_;
  std::vector<Failure> failures_;
  std::vector<std::string> begun_;
};

}  // namespace grotto::test
