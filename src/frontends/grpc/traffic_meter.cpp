#include "frontends/grpc/traffic_meter.h"

#include <linux/tcp.h>
#include <netinet/in.h>

namespace grotto {

void TrafficMeter::add(int socket, uint16_t peer_port) {
  const std::scoped_lock lock(mutex_);
  peer_endings_[socket] = ':' + std::to_string(peer_port);
}

uint64_t TrafficMeter::bytes_from(std::string_view peer) const {
  const std::scoped_lock lock(mutex_);
  uint64_t bytes = 0;
  for (const auto& [socket, ending] : peer_endings_) {
    tcp_info counts{};
    socklen_t size = sizeof(counts);
    if (peer.ends_with(ending) && getsockopt(socket, IPPROTO_TCP, TCP_INFO, &counts, &size) == 0)
      bytes += counts.tcpi_bytes_received;
  }
  return bytes;
}

}  // namespace grotto
