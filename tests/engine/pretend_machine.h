#pragma once

#include <atomic>
#include <condition_variable>
#include <set>
#include <variant>

#include "engine/keys/catalog.h"
#include "groth16/backend.h"
#include "support/helpers.h"

namespace grotto::test {

// Streamed keys take what room there is, work in batches, and stop when they are asked to.
enum class Keys : uint8_t { resident, streamed, on_carousel };

// An erratic step adds another point each time.
enum class Damage : uint8_t { wrong_point, outside_subgroup, erratic };

// Pretend devices and requests, whose every step a test can hold up, watch or spoil. The proofs are
// real ones of a toy circuit, because the engine verifies them.
//
// A step is named "decode 7", "witness 7.0", "quotient 7.0 on 1", "batch 7.0 7.1 on 1", "test of
// 1", "open porep", "load porep on 1", "copy porep" or "unload porep on 1", where 7 is a request's
// number and .0 its partition.
class PretendMachine {
 public:
  PretendMachine();

  Catalog catalog();

  Backends devices(const std::vector<uint64_t>& gibibytes, Keys keys);

  // Another process holds this much of every device from now on.
  void occupy(uint64_t bytes) { occupied_ = bytes; }
  uint64_t occupied() const { return occupied_; }

  // PoRep and SnapDeals have this derived key from now on. Returns its path.
  std::filesystem::path offer_derived_key(ByteView contents) const;

  // How much has been read from the kind's parameter file.
  std::atomic<uint64_t>& bytes_read(ProofKind kind) {
    return bytes_read_.at(static_cast<size_t>(kind));
  }

  static Request request(ProofKind kind, uint64_t number, size_t partitions,
                         size_t payload_size = 0);
  bool is_proof(ByteView proof, uint64_t number, size_t partitions) const;

  // These take regular expressions, to be found in the names of steps.
  void hold(const std::string& steps);
  void hang(const std::string& steps);  // Held with no sign of life.
  void release(const std::string& steps);
  void fail(const std::string& steps, const Error& error, size_t times = SIZE_MAX);
  // A damaged load or copy spoils every sum that reads it.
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
  std::atomic<uint64_t> occupied_ = 0;
  std::array<std::atomic<uint64_t>, kProofKinds.size()> bytes_read_{};

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::set<std::string> held_;
  std::set<std::string> hung_;
  std::vector<Failure> failures_;
  std::vector<std::string> begun_;
};

}  // namespace grotto::test
