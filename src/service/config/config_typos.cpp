#include "service/config/config_typos.h"

#include <algorithm>
#include <array>
#include <string>

#include "base/bytes.h"

namespace grotto {
namespace {

// Whether adding, dropping, changing or swapping letters at most `slips` times makes them equal.
bool differ_by_slips(std::string_view x, std::string_view y, size_t slips) {
  const size_t same = std::ranges::mismatch(x, y).in1 - x.begin();
  x.remove_prefix(same);
  y.remove_prefix(same);
  if (x.empty() || y.empty()) return x.size() + y.size() <= slips;
  if (slips == 0) return false;
  const auto after_skipping = [&](size_t of_x, size_t of_y) {
    return differ_by_slips(x.substr(of_x), y.substr(of_y), slips - 1);
  };
  const bool is_swap = x.size() > 1 && y.size() > 1 && x[0] == y[1] && x[1] == y[0];
  return after_skipping(1, 0) || after_skipping(0, 1) || after_skipping(1, 1) ||
         (is_swap && after_skipping(2, 2));
}

// The last part of a key, in lower case and with its words run together.
std::string bare_name(std::string_view key) {
  std::string name = to_lower(key.substr(key.rfind('.') + 1));
  std::erase_if(name, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return name;
}

}  // namespace

std::optional<std::string_view> access_setting_resembling(std::string_view unknown_key) {
  const std::string key = to_lower(unknown_key);
  const std::string name = bare_name(key);
  const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
  const auto is_near = [&](std::string_view word) {
    return differ_by_slips(name, word, word.size() < 7 ? 1 : 2);
  };

  constexpr std::array kListNames{"allow",      "allowed",   "allowlist",
                                  "allowedips", "whitelist", "statusallow"};
  if (has("allow") || has("whitelist") || std::ranges::any_of(kListNames, is_near)) {
    const bool is_for_status =
        key.find("stat") != std::string::npos || differ_by_slips(name.substr(0, 6), "status", 2);
    return is_for_status ? "daemon.status_allow" : "daemon.allow";
  }
  // Other tables may have authorities and tokens of their own, which guard no port of ours.
  const bool is_in_tls = key.find("tls") != std::string::npos;
  if (is_near("clientca") || has("clientca") || (is_in_tls && name.starts_with("ca")))
    return "tls.client_ca";
  if (is_near("tokenfile") || (is_in_tls && (has("token") || is_near("token"))))
    return "tls.token_file";
  return std::nullopt;
}

}  // namespace grotto
