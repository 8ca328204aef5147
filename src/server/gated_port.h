#pragma once

#include <functional>
#include <thread>

#include "base/file.h"

namespace grotto {

// A TCP port that closes unwanted connections before reading from them. gRPC names a peer only
// once it has received the whole request, which may be 256 MiB.
class GatedPort {
 public:
  using Admits = std::function<bool(const std::string& peer)>;
  using Serve = std::function<void(int socket)>;  // It owns the socket, which does not block.

  GatedPort(const std::string& address, Admits admits, Serve serve);
  GatedPort(const GatedPort&) = delete;
  GatedPort& operator=(const GatedPort&) = delete;
  ~GatedPort();

  int port() const;

 private:
  void accept_one() const;

  Admits admits_;
  Serve serve_;
  Descriptor listener_;
  std::jthread thread_;
};

}  // namespace grotto
