#include "frontends/grpc/caller_name.h"

#include <regex>

namespace grotto {

std::string caller_name(const std::string& peer) {
  // Some versions of gRPC escape the brackets around an IPv6 address.
  static const std::regex kIpPeer(R"(ipv[46]:(?:\[|%5B)?(?:::ffff:)?(.+?)(?:\]|%5D)?:[0-9]+)");
  std::smatch parts;
  return std::regex_match(peer, parts, kIpPeer) ? parts.str(1) : "unix";
}

}  // namespace grotto
