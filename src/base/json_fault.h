// Says where malformed JSON goes wrong. simdjson cannot, and the parsers that can would hold
// several copies of a 50 MB string.
#pragma once

#include <string_view>

#include "base/error.h"

namespace grotto {

// If `error` is about malformed JSON and `text` has a fault of syntax, adds its line and column.
Error with_json_position(const Error& error, std::string_view text);

// Runs `body`, which reads `text`, and puts the position into any such error that it throws.
template <class Body>
decltype(auto) locating_json_faults(std::string_view text, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw with_json_position(error, text);
  }
}

}  // namespace grotto
