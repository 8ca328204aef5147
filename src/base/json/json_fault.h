// Says where malformed JSON goes wrong, which simdjson cannot.
#pragma once

#include <string_view>

#include "base/error.h"

namespace grotto {

// If `error` blames the input and a short `text` has a fault of syntax, puts that fault's line and
// column in front of it.
Error with_json_position(const Error& error, std::string_view text);

// Runs `body`, which reads `text`, and applies with_json_position to what it throws.
template <class Body>
decltype(auto) locating_json_faults(std::string_view text, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw with_json_position(error, text);
  }
}

}  // namespace grotto
