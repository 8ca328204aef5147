// Each target takes any bytes at all, and ends the process if a parser mishandles them.
#pragma once

#include <cstdlib>
#include <optional>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto::fuzz {

void base64(std::string_view input);
void json_outline(std::string_view input);
void c1(std::string_view input);
void processor_lines(std::string_view input);
void post_request(std::string_view input);
void snap_request(std::string_view input);
void lotus_call(std::string_view input);
void lotus_text(std::string_view input);
void key_file(std::string_view input);

inline void require(bool holds, std::string_view claim) {
  if (holds) return;
  fmt::print(stderr, "This does not hold: {}\n", claim);
  std::abort();
}

inline void check_refusal(const Error& error) {
  const std::string_view message = error.what();
  require(error.cause() != Cause::host && error.cause() != Cause::overloaded,
          "bad input is never worth sending again");
  require(!message.empty() && message.find_first_of("\n\r\x1b") == std::string_view::npos,
          "a message is one plain line");
}

// What `parse` returns, or nothing if it refuses its input. Any exception but Error is a finding.
template <std::invocable Parse>
std::optional<std::invoke_result_t<Parse>> attempt(const Parse& parse) {
  try {
    return parse();
  } catch (const Error& error) {
    check_refusal(error);
    return std::nullopt;
  }
}

}  // namespace grotto::fuzz
