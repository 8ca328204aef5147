#include "server/gated_port.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cstring>

#include "base/error.h"
#include "server/config_values.h"

namespace grotto {
namespace {

void set_option(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof(value));
}

Descriptor listen_on(const std::string& address) {
  const auto [host, port] = parse_host_and_port(address);
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found))
    throw Error(Cause::system, "cannot listen on {}: {}", address, gai_strerror(failure));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> local(found, freeaddrinfo);

  Descriptor listener(socket(local->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  set_option(listener.number(), SOL_SOCKET, SO_REUSEADDR, 1);
  set_option(listener.number(), IPPROTO_TCP, TCP_NODELAY, 1);  // Its connections inherit this.
  if (bind(listener.number(), local->ai_addr, local->ai_addrlen) != 0 ||
      listen(listener.number(), SOMAXCONN) != 0) {
    throw Error(Cause::system, "cannot listen on {}: {}", address, std::strerror(errno));
  }
  return listener;
}

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  HostAndPort numeric() {
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), static_cast<uint16_t>(std::atoi(port.data()))};
  }
};

}  // namespace

GatedPort::GatedPort(const std::string& address, Admits admits, Serve serve)
    : admits_(std::move(admits)),
      serve_(std::move(serve)),
      listener_(listen_on(address)),
      thread_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) accept_one();
      }) {}

GatedPort::~GatedPort() {
  thread_.request_stop();
  shutdown(listener_.number(), SHUT_RDWR);  // Wakes it from accept4.
}

int GatedPort::port() const {
  SocketAddress local;
  getsockname(listener_.number(), local.get(), &local.size);
  return local.numeric().port;
}

void GatedPort::accept_one() const {
  SocketAddress peer;
  const int connection =
      accept4(listener_.number(), peer.get(), &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (connection < 0) {
    // If descriptors have run out, the next try would fail just as quickly.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  } else if (admits_(peer.numeric().host)) {
    serve_(connection);
  } else {
    close(connection);
  }
}

}  // namespace grotto
