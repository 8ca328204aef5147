#pragma once

#include <functional>
#include <vector>

#include "base/os/file.h"
#include "base/time.h"

namespace grotto {

// The listening sockets of one configured address. Neither they nor their connections block.
// If systemd has passed sockets for that address, those are used, and they outlive the process.
class Listener {
 public:
  struct Accepted {
    Descriptor socket;
    std::string peer;  // A numeric host. It is empty on a Unix socket.
    uint16_t peer_port = 0;
  };

  // Hears why callers cannot get in, and an empty fault when they can again.
  using OnFault = std::function<void(const std::string& address, const std::string& fault)>;

  struct Options {
    OnFault on_fault;
    bool keeps_to_ipv4 = false;  // If not, 0.0.0.0 stands for IPv6 too.
  };

  Listener(const std::string& address, Options options);  // HOST:PORT or unix://PATH.
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();  // Removes a Unix socket's file, if it made it.

  // With the port that was chosen, if it was given as 0.
  const std::string& address() const { return address_; }

  // Waits a moment for callers, and reports any fault. One thread should call it over and over.
  std::vector<Accepted> await_callers();

  // Where the sockets that systemd has passed listen, if that is none of these addresses.
  static std::vector<std::string> passed_but_not_among(const std::vector<std::string>& addresses);

 private:
  void listen_on_path();
  void listen_on_port();
  bool is_at_its_path() const;
  void look_for_faults();

  std::string address_;
  std::filesystem::path path_;
  Options options_;
  std::vector<Descriptor> sockets_;  // One for each address of the host, such as IPv4 and IPv6.
  bool has_made_path_ = false;
  uint64_t inode_ = 0;  // Of the file at the path.

  int accept_failure_ = 0;
  Clock::time_point accept_failure_lapses_;
  std::string reported_fault_;
};

}  // namespace grotto
