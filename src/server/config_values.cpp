#include "server/config_values.h"

#include <charconv>
#include <map>
#include <sstream>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto {
namespace {

using Units = std::map<std::string_view, double>;

double parse_quantity(std::string_view text, const Units& units, double largest,
                      std::string_view example) {
  double number = 0;
  const auto [end, failure] = std::from_chars(text.begin(), text.end(), number);
  std::string_view suffix(end, text.end());
  if (suffix.starts_with(' ')) suffix.remove_prefix(1);
  const auto unit = units.find(suffix);
  const double value = failure == std::errc() && unit != units.end() ? number * unit->second : -1;
  if (value >= 0 && value <= largest) return value;
  throw bad_input("{} is not {}", quote(text), example);
}

}  // namespace

uint64_t parse_size(std::string_view text) {
  const Units units{
      {"", 1},     {"B", 1},    {"KiB", kKiB}, {"MiB", kMiB}, {"GiB", kGiB}, {"TiB", kGiB * kKiB},
      {"KB", 1e3}, {"MB", 1e6}, {"GB", 1e9},   {"TB", 1e12}};
  return static_cast<uint64_t>(parse_quantity(text, units, 1e18, "a size such as \"64GiB\""));
}

Clock::duration parse_duration(std::string_view text) {
  const Units units{{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}};
  return from_seconds(parse_quantity(text, units, 1e9, "a time such as \"90s\" or \"5m\""));
}

std::string parse_log_level(std::string_view filter) {
  constexpr std::array<std::string_view, 6> kLevels{"trace", "debug", "info",
                                                    "warn",  "error", "off"};
  std::string general = "info";
  std::istringstream directives{std::string(filter)};
  for (std::string directive; std::getline(directives >> std::ws, directive, ',');) {
    std::ranges::transform(directive, directive.begin(),
                           [](unsigned char c) { return std::tolower(c); });
    const std::string level = directive.substr(directive.find('=') + 1);
    if (std::ranges::find(kLevels, level) == kLevels.end()) {
      throw bad_input("{} is not trace, debug, info, warn, error or off", quote(level));
    }
    // The other directives name cuzk's Rust modules.
    if (level == directive) general = level;
  }
  return general;
}

HostAndPort parse_host_and_port(std::string_view address) {
  const size_t colon = address.rfind(':');
  const std::string_view digits = address.substr(colon + 1);
  uint16_t port = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), port);
  if (colon == std::string_view::npos || colon == 0 || failure != std::errc() ||
      end != digits.end() || address.find('/') != std::string_view::npos) {
    throw bad_input("{} is not an address such as \"127.0.0.1:9820\"", quote(address));
  }
  const std::string_view host = address.substr(0, colon);
  return {std::string(host.starts_with('[') ? host.substr(1, host.size() - 2) : host), port};
}

std::string parse_socket_path(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (!address.starts_with(scheme)) continue;
    if (address == scheme) throw bad_input("{} names no socket", quote(address));
    return std::string(address.substr(scheme.size()));
  }
  parse_host_and_port(address);
  return {};
}

}  // namespace grotto
