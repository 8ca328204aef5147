#pragma once

#include <fmt/core.h>

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <utility>

namespace grotto {

// Whose fault a failure is.
enum class Cause : uint8_t {
  bad_input,        // The caller's: sending the same thing again cannot work.
  unsupported,      // The input is valid for Filecoin, but beyond Grotto or this machine.
  bad_key,          // A key file is missing, damaged or not official.
  unreadable_key,   // A key file's disk or network gave an error. Trying again may work.
  bad_derived_key,  // A derived key cannot be used. The plain key can take its place.
  host,             // The host's memory, disk or network failed. Trying again may work.
  device,           // A GPU failed, or gave a wrong result.
  overloaded,       // Nobody's: the queue has no room now, and will have later.
  device_full,      // Nobody's: another process holds the GPU memory that is needed.
};

// The one way Grotto reports failure. The message is a sentence fragment fit for an operator.
class Error : public std::runtime_error {
 public:
  template <class... Args>
  Error(Cause cause, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), cause_(cause) {}

  Cause cause() const { return cause_; }

  // The same error, ending in what an operator should do about it, unless it says so already.
  Error with_fix(std::string_view fix) const;
  Error prefixed(std::string_view where) const;

  // The two parts of the message. The fix may be empty.
  std::string_view reason() const;
  std::string_view fix() const;

 private:
  Cause cause_;
  size_t fix_length_ = 0;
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
    throw error.prefixed(where);
  }
}

// The message, after what a caller should do about it: "invalid input", "try again" and so on.
std::string describe_failure(const Error& error);

// Users' text as it may appear in a message or a log: quoted, escaped and cut to a sane length.
std::string quote(std::string_view text);

// The same for a path or another program's message, whose end matters too, so it is cut far later.
std::string quote_whole(std::string_view text);

}  // namespace grotto
