#pragma once

#include <map>
#include <mutex>
#include <string>

namespace grotto {

// Asks the kernel how much has come from a caller. gRPC shows nothing of a message until it is
// whole, so only this can tell a slow upload from a stalled one.
class TrafficMeter {
 public:
  // For a connection that is about to become gRPC's. The meter does not keep it open.
  void add(int socket, uint16_t peer_port);

  // `peer` is gRPC's name for the caller. The count is 0 if the kernel keeps none, as on a Unix
  // socket. Callers on two hosts that happen to share a port number are counted together.
  uint64_t bytes_from(std::string_view peer) const;

 private:
  mutable std::mutex mutex_;
  std::map<int, std::string> peer_endings_;  // By descriptor, so that a new one replaces the old.
};

}  // namespace grotto
