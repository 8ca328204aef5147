#include "service/config/config_values.h"

#include <charconv>
#include <iterator>
#include <map>
#include <sstream>

#include "base/bytes.h"
#include "base/error.h"

namespace grotto {
namespace {

using Units = std::map<std::string_view, double>;

// The sum of numbers with units, such as "1h 30m". Only a number that stands alone needs no unit.
double parse_quantity(std::string_view text, const Units& units, double largest,
                      std::string_view example) {
  const std::string lower = to_lower(text);
  std::string_view rest = lower;
  const auto take_while = [&](std::string_view letters) {
    const std::string_view taken = rest.substr(0, rest.find_first_not_of(letters));
    rest.remove_prefix(taken.size());
    return taken;
  };
  double sum = 0;
  take_while(" ");
  for (bool is_first = true; is_first || !rest.empty(); is_first = false) {
    double number = 0;
    const auto [end, failure] = std::from_chars(rest.begin(), rest.end(), number);
    rest = {end, rest.end()};
    take_while(" ");
    const auto unit = units.find(take_while("abcdefghijklmnopqrstuvwxyz"));
    take_while(" ");
    const bool is_sound = failure == std::errc() && number >= 0 && unit != units.end() &&
                          (!unit->first.empty() || (is_first && rest.empty()));
    if (is_sound) sum += number * unit->second;
    if (!is_sound || sum > largest) throw bad_input("{} is not {}", quote(text), example);
  }
  return sum;
}

std::optional<std::string> level_named(const std::string& name) {
  if (name == "warning") return "warn";
  if (name == "err") return "error";
  constexpr std::array kLevels{"trace", "debug", "info", "warn", "error", "off"};
  return std::ranges::count(kLevels, name) > 0 ? std::optional(name) : std::nullopt;
}

std::vector<std::string> directives_of(std::string_view filter) {
  std::string text = to_lower(filter);
  std::ranges::replace(text, ',', ' ');
  std::istringstream words(text);
  return {std::istream_iterator<std::string>(words), {}};
}

}  // namespace

// A letter alone is a power of 1,024, as it is to systemd and Docker.
uint64_t parse_size(std::string_view text) {
  constexpr uint64_t kTiB = kGiB * kKiB;
  const Units units{{"", 1},      {"b", 1},      {"k", kKiB},   {"ki", kKiB},  {"kib", kKiB},
                    {"kb", 1e3},  {"m", kMiB},   {"mi", kMiB},  {"mib", kMiB}, {"mb", 1e6},
                    {"g", kGiB},  {"gi", kGiB},  {"gib", kGiB}, {"gb", 1e9},   {"t", kTiB},
                    {"ti", kTiB}, {"tib", kTiB}, {"tb", 1e12}};
  return static_cast<uint64_t>(parse_quantity(text, units, 1e18, "a size such as \"64GiB\""));
}

Clock::duration parse_duration(std::string_view text) {
  const Units units{{"", 1},   {"ms", 1e-3}, {"s", 1},    {"sec", 1},
                    {"m", 60}, {"min", 60},  {"h", 3600}, {"d", 86400}};
  return from_seconds(parse_quantity(text, units, 1e9, "a time such as \"90s\" or \"5m\""));
}

Clock::duration parse_time_limit(std::string_view text) {
  const Clock::duration limit = parse_duration(text);
  if (limit < std::chrono::milliseconds(1)) throw bad_input("it must be at least 1 ms");
  return limit;
}

std::optional<std::string> general_log_level(std::string_view filter) {
  std::optional<std::string> general;
  for (const std::string& directive : directives_of(filter)) {
    if (const auto level = level_named(directive)) general = level;
  }
  return general;
}

std::string parse_log_level(std::string_view filter) {
  for (const std::string& directive : directives_of(filter)) {
    const std::string level = directive.substr(directive.find('=') + 1);
    const bool is_cuzk_module = level == directive && level.starts_with("cuzk");
    if (!is_cuzk_module && !level_named(level))
      throw bad_input("{} is not trace, debug, info, warn, error or off", quote(level));
  }
  return general_log_level(filter).value_or("info");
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
