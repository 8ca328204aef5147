#pragma once

#include <cstdint>
#include <string>

namespace grotto::lotus {

struct Url {
  bool is_tls = false;
  std::string host;
  uint16_t port = 0;
  std::string path;  // With no slash at its end.

  // Of http, https, ws or wss. Lotus serves plain HTTP wherever it serves WebSockets.
  static Url parse(std::string_view text);
  Url operator/(std::string_view more) const;
  std::string text() const;
};

// Where a miner is, and the operator's token for it.
struct ApiInfo {
  std::string token;
  Url url;

  // TOKEN:MULTIADDRESS or TOKEN:URL, with or without the "MINER_API_INFO=" that
  // `lotus-miner auth api-info` prints before it. No error quotes any of the text.
  static ApiInfo parse(std::string_view text);

  // From the file if one is named, and otherwise from the variable MINER_API_INFO.
  static ApiInfo find(const std::string& file);
};

}  // namespace grotto::lotus
