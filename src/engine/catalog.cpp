#include "engine/catalog.h"

#include "filecoin/proof_kinds.h"

namespace grotto {

Catalog Catalog::filecoin(const KeyDirectory& keys) {
  return {decode_request, compile_circuit, [keys](const CircuitId& id) { return keys.open(id); },
          std::bind_front(&KeyDirectory::open_derived, keys)};
}

}  // namespace grotto
