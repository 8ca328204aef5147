#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace grotto {

// Whose move it is after a failure.
enum class Cause : uint8_t {
  bad_input,    // The caller's: sending the same thing again cannot work.
  unsupported,  // Valid for Filecoin, but beyond Grotto or this machine.
  bad_key,      // The operator's: a parameter file is missing, damaged or not official.
  system,       // The machine's: memory, disk or GPU. Trying again may work.
  overloaded,   // Nobody's: there is no room now, and there will be later.
};

// The one way Grotto reports failure. The message is a sentence fragment fit for an operator.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  Error(Cause cause, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), cause_(cause) {}

  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> format, Args&&... args) {
  return {Cause::bad_input, format, std::forward<Args>(args)...};
}

// Runs `body`, putting "`where`: " in front of any Error it throws.
template <class Body>
decltype(auto) in_context(std::string_view where, Body&& body) {
  try {
    return std::forward<Body>(body)();
  } catch (const Error& error) {
    throw Error(error.cause(), "{}: {}", where, error.what());
  }
}

// Users' text as it may appear in a message or a log: quoted, escaped and cut to a sane length.
std::string quote(std::string_view text);

}  // namespace grotto
