#pragma once

#include <list>

#include "frontends/grpc/relayed_connection.h"
#include "frontends/grpc/tls.h"
#include "service/listener.h"

namespace grotto {

// Stands between callers and the gRPC library, with one thread for all connections.
//
// gRPC 1.51 receives a message whole, even one of 4 GiB, before a handler or its own size limit
// sees it. So the relay accepts the connections, ends TLS, and keeps large requests away from gRPC:
// see UploadFilter.
class Relay {
 public:
  struct Port {
    std::unique_ptr<Listener> listener;
    AllowList allow;  // Other callers are closed unread. It does not apply to a Unix socket.
    TlsContext tls;   // None for plaintext.
    HandOver hand_over;
  };

  Relay(std::vector<Port> ports, ProverState& state, UploadStore& store);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  ~Relay() = default;  // Gives the last answers a moment to reach their callers.

  // Connections that have reached gRPC go on until it closes them.
  void stop_listening() { is_listening_ = false; }

 private:
  void run(const std::stop_token& stop);
  void take_turn();
  void accept(const Port& port, const Descriptor& socket);
  void report_handshake_failure(const std::string& reason);

  std::vector<Port> ports_;
  ProverState& state_;
  UploadStore& store_;
  std::list<RelayedConnection> connections_;
  std::vector<char> buffer_;
  std::atomic<bool> is_listening_ = true;
  Clock::time_point accept_again_at_;
  Clock::time_point log_again_at_;
  std::jthread thread_;
};

}  // namespace grotto
