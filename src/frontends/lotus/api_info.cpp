#include "frontends/lotus/api_info.h"

#include <optional>
#include <regex>
#include <sstream>

#include "base/error.h"
#include "base/os/file.h"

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
      R"((?:http|ws)(s?)://(?:[^/@?#]*@)?(?:\[([0-9a-f:.]+(?:%25[\w.-]+)?)\]|([\w.-]+)))"
      R"((?::(\d{1,5}))?(/[\w.~%/:@+=-]*)?(\?[\w.~%/:@+=&-]*)?)",
      std::regex::icase);
  Match match;
  if (!matches(text, kUrl, match)) return std::nullopt;
  const bool is_tls = match.length(1) > 0;
  const int usual_port = is_tls ? 443 : 80;
  const int port = match[4].matched ? std::stoi(match[4]) : usual_port;
  if (port > UINT16_MAX) return std::nullopt;
  std::string path = match[5];
  path.erase(path.find_last_not_of('/') + 1);
  return Url{is_tls, match.str(2) + match.str(3), static_cast<uint16_t>(port), path, match[6]};
}

// Of what follows the port, Lotus heeds only whether it asks for TLS.
std::optional<Url> url_of_multiaddress(std::string_view text) {
  static const std::regex kMultiaddress(
      R"((?:/ip6zone/([^/]+))?/(ip4|ip6|dns[46]?)/([^/]+)/tcp/(\d+))"
      R"(((?:/(?:https?|wss?|tls|(?:sni|p2p|ipfs|http-path)/[^/]+))*)/*)");
  static const std::regex kTls(R"(/(https|wss|tls)(/|$))");
  Match match;
  if (!matches(text, kMultiaddress, match)) return std::nullopt;
  const std::string zone = match[1].matched ? "%25" + match.str(1) : "";
  const std::string host = match[2] == "ip6" ? "[" + match.str(3) + zone + "]" : match.str(3);
  const bool is_tls = std::regex_search(match.str(5), kTls);
  return url_in(fmt::format("http{}://{}:{}", is_tls ? "s" : "", host, match.str(4)));
}

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

// A running miner keeps its address and an admin token in its folder.
ApiInfo api_info_in(const std::filesystem::path& folder) {
  const auto word_in = [&](const char* name) {
    return in_context((folder / name).native(), [&] {
      std::string word;
      std::istringstream(std::string(as_text(read_file(folder / name, kLongestAddress)))) >> word;
      return word;
    });
  };
  const std::string address = word_in("api");
  return ApiInfo::parse(word_in("token") + ":" + address);
}

}  // namespace

Url Url::parse(std::string_view text) {
  const std::optional<Url> url = url_in(text);
  if (!url) throw bad_input("{} is not a URL such as \"http://10.0.0.5:3456\"", quote(text));
  return *url;
}

Url Url::operator/(std::string_view more) const {
  return {is_tls, host, port, fmt::format("{}/{}", path, more), query};
}

std::string Url::text() const {
  const bool is_ipv6 = host.find(':') != std::string::npos;
  return fmt::format("http{}://{}:{}{}", is_tls ? "s" : "", is_ipv6 ? "[" + host + "]" : host, port,
                     path);
}

ApiInfo ApiInfo::parse(std::string_view text) {
  static const std::regex kLine(R"(\s*(?:(?:export +)?(?:MINER|STORAGE)_API_INFO=)?(["']?))"
                                R"(([\w.=+-]+):([^\s"',]+)(?:,[^\s"']*)?\1\s*)");
  if (text.find("FULLNODE_API_INFO=") != std::string_view::npos) {
    throw bad_input(
        "it is a chain node's line, not a lotus-miner's: use what `lotus-miner auth api-info "
        "--perm admin` prints");
  }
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
  for (const char* name : {"MINER_API_INFO", "STORAGE_API_INFO"}) {
    if (!variable(name).empty()) return in_context(name, [&] { return parse(variable(name)); });
  }
  for (const char* name : {"LOTUS_MINER_PATH", "LOTUS_STORAGE_PATH"}) {
    std::string folder = variable(name);
    if (folder.starts_with("~/")) folder.replace(0, 1, variable("HOME"));
    if (!folder.empty()) return in_context(name, [&] { return api_info_in(folder); });
  }
  const std::filesystem::path usual = variable("HOME") + "/.lotusminer";
  if (std::error_code unreadable; std::filesystem::exists(usual, unreadable))
    return in_context("MINER_API_INFO is not set", [&] { return api_info_in(usual); });
  throw bad_input("[lotus] needs the miner's address: set MINER_API_INFO or lotus.api_info_file");
}

}  // namespace grotto::lotus
