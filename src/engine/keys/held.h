// Large things that jobs, keys and running tasks share. Each carries its own entry in the host's
// ledger, which therefore lasts exactly as long as the memory does.
#pragma once

#include "engine/jobs/host_ledger.h"
#include "filecoin/statement.h"
#include "groth16/backend.h"

namespace grotto {

// The scheduler reserves the memory, and one task then makes the value. Others read it afterwards.
template <class T>
struct Held {
  Reservation memory;
  std::optional<T> value;
};

// A key's open files, and the copy of its bases that was read from them.
struct OpenKey {
  std::shared_ptr<const Held<Circuit>> circuit;
  std::unique_ptr<const ProvingKey> key;
  KeyForm form = KeyForm::plain;
  std::string path;  // Of the file that is particular to that form.
  std::shared_ptr<const VerifyingKey> verifying_key;
  Reservation copy_memory;  // Only the KeyShelf touches this.
  HostCopy copy;
};

// Whether a key of this form can be given up for the plain key.
inline bool has_fallback(KeyForm form) { return by_form(form, false, true); }

using LoadId = uint64_t;  // The KeyShelf numbers the loads of all keys, in the order they begin.

// One load of a key on one device.
struct DeviceKey {
  LoadId load = 0;
  std::shared_ptr<OpenKey> source;
  Reservation host_memory;
  std::unique_ptr<LoadedKey> loaded;
};

}  // namespace grotto
