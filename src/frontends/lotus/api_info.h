#pragma once

#include <cstdint>
#include <string>

namespace grotto::lotus {

struct Url {
  bool is_tls = false;
  std::string host;
  uint16_t port = 0;
  std::string path;   // With no slash at its end.
  std::string query;  // With its question mark, if there is one.

  bool operator==(const Url&) const = default;

  // Of http, https, ws or wss. Lotus serves plain HTTP wherever it serves WebSockets.
  static Url parse(std::string_view text);
  Url operator/(std::string_view more) const;
  std::string text() const;  // It leaves out the query, which may hold a secret.
  std::string with_query() const { return text() + query; }
};

// Where a miner is, and the operator's token for it.
struct ApiInfo {
  std::string token;
  Url url;

  bool operator==(const ApiInfo&) const = default;

  // TOKEN:MULTIADDRESS or TOKEN:URL, with or without the "MINER_API_INFO=" that
  // `lotus-miner auth api-info` prints before it. Of a list with commas, the first counts. No error
  // quotes any of the text.
  static ApiInfo parse(std::string_view text);

  // From the file if one is named, and otherwise from where lotus-worker looks: the variable
  // MINER_API_INFO, its older name, and then the miner's own folder.
  static ApiInfo find(const std::string& file);
};

}  // namespace grotto::lotus
