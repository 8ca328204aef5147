#include "frontends/lotus/api_info.h"

#include <optional>
#include <regex>

#include "base/error.h"
#include "base/file.h"

namespace grotto::lotus {
namespace {

// std::regex recurses for each character, so its input must be short.
constexpr size_t kLongestAddress = 2 * kKiB;

using Match = std::match_results<std::string_view::const_iterator>;

bool matches(std::string_view text, const std::regex& pattern, Match& match) {
  return text.size() <= kLongestAddress &&
         std::regex_match(text.begin(), text.end(), match, pattern);
}

std::optional<Url> url_in(std::string_view text) {
  static const std::regex kUrl(
      R"((?:http|ws)(s?)://(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::(\d{1,5}))?((?:/[\w.~%-]+)*)/?)");
  Match match;
  if (!matches(text, kUrl, match)) return std::nullopt;
  const bool is_tls = match.length(1) > 0;
  const int usual_port = is_tls ? 443 : 80;
  const int port = match[4].matched ? std::stoi(match[4]) : usual_port;
  if (port > UINT16_MAX) return std::nullopt;
  return Url{is_tls, match.str(2) + match.str(3), static_cast<uint16_t>(port), match[5]};
}

std::optional<Url> url_of_multiaddress(std::string_view text) {
  static const std::regex kMultiaddress(
      R"(/(ip4|ip6|dns[46]?)/([^/]+)/tcp/(\d+)(?:/http|/ws|(/https|/wss|/tls/http|/tls/ws))?)");
  Match match;
  if (!matches(text, kMultiaddress, match)) return std::nullopt;
  const std::string host = match[1] == "ip6" ? "[" + match.str(2) + "]" : match.str(2);
  return url_in(fmt::format("http{}://{}:{}", match[4].matched ? "s" : "", host, match.str(3)));
}

}  // namespace

Url Url::parse(std::string_view text) {
  const std::optional<Url> url = url_in(text);
  if (!url) throw bad_input("{} is not a URL such as \"http://10.0.0.5:3456\"", quote(text));
  return *url;
}

Url Url::operator/(std::string_view more) const {
  return {is_tls, host, port, fmt::format("{}/{}", path, more)};
}

std::string Url::text() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("http{}://{}:{}{}", is_tls ? "s" : "", is_ipv6 ? "[" + host + "]" : host, port,
                     path);
}

ApiInfo ApiInfo::parse(std::string_view text) {
  static const std::regex kLine(
      R"(\s*(?:(?:export +)?MINER_API_INFO=)?(["']?)([\w.=+-]+):([^\s"']+)\1\s*)");
  Match match;
  std::optional<Url> url;
  if (matches(without_bom(text), kLine, match)) {
    const std::string address = match[3];
    url = address.starts_with('/') ? url_of_multiaddress(address) : url_in(address);
  }
  if (!url) {
    throw bad_input(
        "it must be TOKEN:/ip4/HOST/tcp/PORT/http or TOKEN:URL, as `lotus-miner auth api-info "
        "--perm admin` prints it");
  }
  return {match[2], *url};
}

ApiInfo ApiInfo::find(const std::string& file) {
  if (!file.empty()) {
    return in_context("lotus.api_info_file: " + file,
                      [&] { return parse(as_text(read_file(file, kLongestAddress))); });
  }
  const char* variable = std::getenv("MINER_API_INFO");
  if (variable == nullptr)
    throw bad_input("[lotus] needs the miner's address: set MINER_API_INFO or lotus.api_info_file");
  return in_context("MINER_API_INFO", [&] { return parse(variable); });
}

}  // namespace grotto::lotus
