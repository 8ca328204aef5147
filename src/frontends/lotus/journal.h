#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>

#include "frontends/lotus/messages.h"

struct sqlite3;

namespace grotto::lotus {

struct CallResult {
  static constexpr int kUnknownFault = 0;
  static constexpr int kWorkerRestarted = 101;

  Bytes proof;  // Empty for a failure.
  int code = kUnknownFault;
  std::string message;
};

// A sealing call that the miner has a CallID for.
struct JournalEntry {
  // Of a call whose sector was unreadable, if an older Grotto took it.
  static constexpr uint64_t kUnknownOwner = 0;

  std::string uuid;
  SectorId sector;
  ProofKind kind = ProofKind::porep;
  unsigned starts = 0;  // How many processes have begun to prove it.
  std::optional<CallResult> result;
  uint64_t owner = kUnknownOwner;  // The actor that sent it, whichever one its sector names.
};

// The accepted sealing calls, on disk, until the miner has their results. docs/lotus.md describes
// the format. Each change is on the disk when its method returns, and any thread may call them.
// Errors name the file. Damage is bad_input, and any other fault is the host's.
class Journal {
 public:
  static constexpr int kVersion = 1;

  // Creates the folder and the file if need be. Throws if another process has it open.
  explicit Journal(const std::filesystem::path& folder);

  std::vector<JournalEntry> entries() const;  // Oldest first.

  // The input is written apart, so that a nearly full disk still remembers the call.
  void add(const JournalEntry& entry);
  void add_input(const std::string& uuid, std::string_view params);

  std::optional<uint64_t> input_size(const std::string& uuid) const;
  std::string input(const std::string& uuid) const;

  void count_start(const std::string& uuid);
  void set_result(const std::string& uuid, const CallResult& result);  // It drops the input.
  void remove(const std::string& uuid);

 private:
  class Query;

  void execute(const std::string& statements) const;
  void transact(const std::function<void()>& changes) const;
  void prepare_format() const;
  Error failure(int code) const;

  std::filesystem::path path_;
  mutable std::recursive_mutex mutex_;  // A transaction holds it across its statements.
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_;
};

}  // namespace grotto::lotus
