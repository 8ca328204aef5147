#pragma once

#include "engine/keys/catalog.h"
#include "engine/settings.h"

namespace grotto {

// Which form of a key to prove with. All the devices use the same, since a partition's two halves
// may be made on different ones.
//
// A derived key is the faster wherever it fits: it has fewer bases to move, and less to compute.
// But it needs a little more memory at the least, so it is passed over if a device that could hold
// the plain key could not hold it.
struct KeyChoice {
  std::optional<DerivedKeyFile> derived;  // Empty for the plain key.
  std::optional<std::string> warning;     // Why a derived key that is there was passed over.

  static KeyChoice make(const Catalog& catalog, const CircuitId& id, const Circuit& circuit,
                        const VerifyingKey& key, const Backends& backends,
                        const EngineSettings& settings);

  KeyForm form() const { return derived ? KeyForm::derived : KeyForm::plain; }
};

std::string fallback_warning(const CircuitId& id, std::string_view reason);

}  // namespace grotto
