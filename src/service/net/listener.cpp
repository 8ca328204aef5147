#include "service/net/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstring>
#include <set>
#include <thread>

#include "base/error.h"
#include "service/config/config_values.h"

namespace grotto {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

// Any other error of accept() is one caller's, or says that none is waiting.
constexpr std::array kErrorsOfTheListener{EMFILE, ENFILE, ENOBUFS, ENOMEM, EINVAL, EBADF};

// A caller whose machine acknowledges nothing for this long has gone.
constexpr int kUnacknowledgedMs = 20'000;

void set_option(const Descriptor& socket, int level, int option, int value) {
  setsockopt(socket.number(), level, option, &value, sizeof(value));
}

// Connections inherit these options from the socket that accepts them.
void set_tcp_options(const Descriptor& listening) {
  set_option(listening, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(listening, IPPROTO_TCP, TCP_USER_TIMEOUT, kUnacknowledgedMs);
}

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = sizeof(storage);

  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }

  // IPv4 and IPv6 keep the port in the same place.
  void set_port(uint16_t port) { reinterpret_cast<sockaddr_in*>(&storage)->sin_port = htons(port); }

  std::string path() {
    return storage.ss_family == AF_UNIX ? reinterpret_cast<sockaddr_un*>(&storage)->sun_path : "";
  }

  HostAndPort numeric() {
    if (storage.ss_family == AF_UNIX) return {};
    std::array<char, NI_MAXHOST> host{};
    std::array<char, NI_MAXSERV> port{};
    getnameinfo(get(), size, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
    return {host.data(), static_cast<uint16_t>(std::atoi(port.data()))};
  }
};

std::vector<SocketAddress> resolve(const std::string& host, bool keeps_to_ipv4) {
  const bool is_wildcard = (host == "0.0.0.0" && !keeps_to_ipv4) || host == "::";
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(is_wildcard ? nullptr : host.c_str(), "0", &hints, &found))
    throw Error(Cause::host, "{}", gai_strerror(failure));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);

  std::vector<SocketAddress> addresses;
  std::set<std::string> seen;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    SocketAddress address{.size = entry->ai_addrlen};
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
    if (seen.insert(address.numeric().host).second) addresses.push_back(address);
  }
  return addresses;
}

bool bind_and_listen(const Descriptor& socket, const sockaddr* address, socklen_t size) {
  return bind(socket.number(), address, size) == 0 && listen(socket.number(), SOMAXCONN) == 0;
}

struct PassedSocket {
  int number;
  SocketAddress local;

  // systemd numbers the sockets from 3, and names the process that they are meant for.
  static std::vector<PassedSocket> all() {
    const char* pid = std::getenv("LISTEN_PID");
    const char* count = std::getenv("LISTEN_FDS");
    std::vector<PassedSocket> passed;
    if (pid == nullptr || count == nullptr || std::atoi(pid) != getpid()) return passed;
    for (int i = 0; i < std::atoi(count); ++i) {
      PassedSocket socket{3 + i};
      if (getsockname(socket.number, socket.local.get(), &socket.local.size) != 0) break;
      passed.push_back(socket);
    }
    return passed;
  }

  bool listens_on(const std::string& address) {
    if (const auto path = parse_socket_path(address); !path.empty()) return local.path() == path;
    const HostAndPort wanted = parse_host_and_port(address);
    const auto is_its_host = [&](SocketAddress& host) {
      return host.numeric().host == local.numeric().host;
    };
    if (local.numeric().port != wanted.port) return false;
    std::vector<SocketAddress> hosts = resolve(wanted.host, /*keeps_to_ipv4=*/false);
    return std::ranges::any_of(hosts, is_its_host);
  }
};

// Keeps two daemons from both finding a socket's path unused. The wait is bounded, because any
// program that can read the folder can hold its lock.
Descriptor lock_folder_of(const std::filesystem::path& path) {
  Descriptor folder(open(absolute(path).parent_path().c_str(), O_RDONLY | O_CLOEXEC));
  const Clock::time_point end = Clock::now() + std::chrono::seconds(5);
  while (flock(folder.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         Clock::now() < end)
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  return folder;
}

uint64_t inode_at(const std::filesystem::path& path) {
  struct stat file{};
  return stat(path.c_str(), &file) == 0 ? file.st_ino : 0;
}

}  // namespace

Listener::Listener(const std::string& address, Options options)
    : address_(address), path_(parse_socket_path(address)), options_(std::move(options)) {
  in_context("cannot listen on " + (path_.empty() ? address : path_.string()), [&] {
    for (PassedSocket& passed : PassedSocket::all()) {
      if (!passed.listens_on(address)) continue;
      fcntl(passed.number, F_SETFL, O_NONBLOCK);
      set_tcp_options(sockets_.emplace_back(fcntl(passed.number, F_DUPFD_CLOEXEC, 0)));
      inode_ = inode_at(path_);
    }
    if (sockets_.empty()) path_.empty() ? listen_on_port() : listen_on_path();
  });
}

Listener::~Listener() {
  if (has_made_path_ && is_at_its_path()) unlink(path_.c_str());
}

std::vector<Listener::Accepted> Listener::await_callers() {
  constexpr std::chrono::milliseconds kMoment(100);
  std::vector<pollfd> events;
  events.reserve(sockets_.size());
  for (const Descriptor& socket : sockets_) events.push_back({socket.number(), POLLIN});
  poll(events.data(), events.size(), kMoment.count());

  std::vector<Accepted> callers;
  for (const pollfd& event : events) {
    if (event.revents == 0) continue;
    SocketAddress peer;
    const int connection = accept4(event.fd, peer.get(), &peer.size, kSocketFlags);
    if (connection >= 0) {
      auto [host, port] = peer.numeric();
      callers.push_back({Descriptor(connection), std::move(host), port});
    } else if (std::ranges::count(kErrorsOfTheListener, errno) > 0) {
      accept_failure_ = errno;
      accept_failure_lapses_ = Clock::now() + std::chrono::seconds(2);
      std::this_thread::sleep_for(kMoment);  // Trying again at once would only spin.
    }
  }
  look_for_faults();
  return callers;
}

void Listener::look_for_faults() {
  std::string fault;
  if (Clock::now() < accept_failure_lapses_) fault = std::strerror(accept_failure_);
  if (!path_.empty() && !is_at_its_path())
    fault = "its socket has been removed or replaced, so restart the daemon";
  if (std::exchange(reported_fault_, fault) != fault && options_.on_fault)
    options_.on_fault(address_, fault);
}

std::vector<std::string> Listener::passed_but_not_among(const std::vector<std::string>& addresses) {
  std::vector<std::string> strays;
  for (PassedSocket& passed : PassedSocket::all()) {
    const auto is_its_own = [&](const std::string& address) {
      return !address.empty() && passed.listens_on(address);
    };
    if (std::ranges::any_of(addresses, is_its_own)) continue;
    const auto [host, port] = passed.local.numeric();
    strays.push_back(host.empty() ? passed.local.path() : fmt::format("{} port {}", host, port));
  }
  return strays;
}

bool Listener::is_at_its_path() const { return inode_at(path_) == inode_; }

void Listener::listen_on_path() {
  sockaddr_un local{.sun_family = AF_UNIX};
  if (path_.native().size() >= sizeof(local.sun_path))
    throw bad_input("the path is too long for a socket");
  std::ranges::copy(path_.native(), local.sun_path);
  const auto* address = reinterpret_cast<const sockaddr*>(&local);

  if (path_.has_parent_path()) std::filesystem::create_directories(path_.parent_path());
  const Descriptor lock = lock_folder_of(path_);

  // A socket at the path is replaced only if the daemon that made it is dead.
  const Descriptor probe(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  if (connect(probe.number(), address, sizeof(local)) == 0 || errno == EAGAIN)
    throw Error(Cause::host, "another daemon is listening there");
  if (errno == ECONNREFUSED && std::filesystem::is_socket(path_)) unlink(path_.c_str());

  sockets_.emplace_back(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0));
  if (!bind_and_listen(sockets_.back(), address, sizeof(local)))
    throw Error(Cause::host, "{}", std::strerror(errno));
  has_made_path_ = true;
  inode_ = inode_at(path_);
}

void Listener::listen_on_port() {
  HostAndPort wanted = parse_host_and_port(address_);
  int failure = 0;
  for (SocketAddress& local : resolve(wanted.host, options_.keeps_to_ipv4)) {
    Descriptor listening(socket(local.storage.ss_family, SOCK_STREAM | kSocketFlags, 0));
    set_option(listening, SOL_SOCKET, SO_REUSEADDR, 1);
    if (local.storage.ss_family == AF_INET6) set_option(listening, IPPROTO_IPV6, IPV6_V6ONLY, 1);
    set_tcp_options(listening);
    local.set_port(wanted.port);
    if (bind_and_listen(listening, local.get(), local.size)) {
      getsockname(listening.number(), local.get(), &local.size);
      wanted.port = local.numeric().port;
      sockets_.push_back(std::move(listening));
    } else if (failure != EADDRINUSE) {
      failure = errno;
    }
  }
  // A machine may lack IPv6, but two daemons must not split one port's callers between them.
  if (sockets_.empty() || failure == EADDRINUSE)
    throw Error(Cause::host, "{}", std::strerror(failure));
  address_ = fmt::format("{}:{}", address_.substr(0, address_.rfind(':')), wanted.port);
}

}  // namespace grotto
