#pragma once

#include <map>

#include "engine/keys/key_shelf.h"

namespace grotto {

class DerivedKeyFile;
class TaskRunner;

// Finds the open keys that have a better form on disk than the one in use: a derived key that is
// new, has been replaced, or was given up after a read error that has passed.
//
// Changing a key's form costs a load, so the scout first reads the whole file. It does that on the
// calling thread, outside the engine's lock.
class DerivedKeyScout {
 public:
  DerivedKeyScout(const TaskRunner& runner, Observers& observers)
      : runner_(runner), observers_(observers) {}

  // Whether the key should be opened again. A long read ends early once `must_stop` gives true.
  bool finds_better_form(const KeyShelf::InUse& key, Clock::time_point now,
                         const std::function<bool()>& must_stop);

 private:
  struct Notes {
    std::weak_ptr<const OpenKey> source;      // As it was at the last look.
    std::function<bool()> has_bad_file_gone;  // Set while a file is known to be bad.
    bool has_warned = false;
    Clock::time_point next_try;
    Clock::duration pause{};  // Grows with each reading of the whole file.
  };

  static bool is_due(const KeyShelf::InUse& key, Notes& notes, Clock::time_point now);
  bool reads_soundly(const KeyShelf::InUse& key, DerivedKeyFile file, Notes& notes,
                     const std::function<bool()>& must_stop) const;
  void warn_once(const KeyShelf::InUse& key, Notes& notes, const std::string& warning) const;

  const TaskRunner& runner_;
  Observers& observers_;
  std::map<CircuitId, Notes> notes_;
};

}  // namespace grotto
