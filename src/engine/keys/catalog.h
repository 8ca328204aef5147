#pragma once

#include <functional>

#include "filecoin/key_directory.h"
#include "filecoin/proof_kinds.h"

namespace grotto {

// Where the engine gets statements, circuits and keys. Tests give it tiny ones.
struct Catalog {
  std::function<Statement(const Request&)> decode;
  std::function<Circuit(const CircuitId&)> compile;
  std::function<KeyFile(const CircuitId&)> open_key;
  // Nothing if there is no such file. Throws if there is one that does not belong to the key.
  std::function<std::optional<DerivedKeyFile>(const CircuitId&, const Circuit&,
                                              const VerifyingKey&)>
      open_derived_key;

  static Catalog filecoin(const KeyDirectory& keys) {
    return {decode_request, compile_circuit, std::bind_front(&KeyDirectory::open, keys),
            std::bind_front(&KeyDirectory::open_derived, keys)};
  }
};

}  // namespace grotto
