#pragma once

#include <functional>

#include "filecoin/key_directory.h"
#include "filecoin/request.h"
#include "filecoin/statement.h"

namespace grotto {

// Where the engine gets statements, circuits and keys. Tests give it tiny ones.
struct Catalog {
  std::function<Statement(const Request&)> decode;
  std::function<Circuit(const CircuitId&)> compile;
  std::function<KeyFile(const CircuitId&)> open_key;

  static Catalog filecoin(const KeyDirectory& keys);
};

}  // namespace grotto
