#pragma once

#include <functional>
#include <list>
#include <map>
#include <thread>

#include "service/net/listener.h"

namespace grotto {

// A request whose headers have arrived.
class Exchange {
 public:
  struct Reply {
    int status = 200;
    std::string body;
    std::string content_type = "application/json; charset=utf-8";
    std::map<std::string, std::string> headers;
  };

  virtual ~Exchange() = default;

  // Hands over the body piece by piece. Throws if the caller stalls or leaves. Read only a trusted
  // caller's: from then on its connection is never closed to make room for another.
  virtual void read_body(const std::function<void(std::string_view)>& take) = 0;
  virtual bool has_hung_up() const = 0;

  std::string peer;
  std::string method;
  std::string path;
  std::string query;  // What follows the path's question mark.
  std::string authorization;
  bool states_length = false;
  uint64_t body_size = 0;
};

// An HTTP server with a thread for each connection, so that a handler may block. Boost.Beast reads
// and writes the messages.
class HttpPort {
 public:
  using Handler = std::function<Exchange::Reply(Exchange&)>;

  static constexpr size_t kMostConnections = 256;

  struct Options {
    Listener::Options listener;
    size_t longest_headers = 4 * kKiB;
  };

  HttpPort(const std::string& address, Handler handler, Options options);
  HttpPort(const HttpPort&) = delete;
  HttpPort& operator=(const HttpPort&) = delete;
  ~HttpPort();  // Tells the handlers that their callers have hung up, and sends their replies.

  const std::string& address() const { return listener_.address(); }

 private:
  class Connection;

  void accept_until(const std::stop_token& stop);
  void admit(Listener::Accepted accepted);

  Listener listener_;
  Handler handler_;
  size_t longest_headers_;
  std::list<std::unique_ptr<Connection>> connections_;
  std::jthread acceptor_;
};

}  // namespace grotto
