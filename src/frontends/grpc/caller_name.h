#pragma once

#include <string>

namespace grotto {

// A caller's IP address, from gRPC's name for a peer, such as "ipv4:10.0.0.1:41234". The port is
// left out, as it differs with each connection.
std::string caller_name(const std::string& peer);

}  // namespace grotto
