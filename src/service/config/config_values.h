// The text forms of settings. Each throws bad_input on anything else.
#pragma once

#include <optional>
#include <string>

#include "base/time.h"

namespace grotto {

// "400GiB", "12G", "1.5 GB" or a number of bytes.
uint64_t parse_size(std::string_view text);

// "90s", "5m", "1h30m" or a number of seconds.
Clock::duration parse_duration(std::string_view text);

// The same, for a time that must not be zero.
Clock::duration parse_time_limit(std::string_view text);

// The general level in a filter such as "info,h2=warn": trace, debug, info, warn, error or off.
std::string parse_log_level(std::string_view filter);

// The same for RUST_LOG, which other programs share: it may hold anything, and nothing throws.
std::optional<std::string> general_log_level(std::string_view filter);

struct HostAndPort {
  std::string host;
  uint16_t port;
};

// "127.0.0.1:9820" or "[::1]:9820".
HostAndPort parse_host_and_port(std::string_view address);

// The path in "unix:///run/x.sock", or else nothing, and then the address is a valid host and port.
std::string parse_socket_path(std::string_view address);

}  // namespace grotto
