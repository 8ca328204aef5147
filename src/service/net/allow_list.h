#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

namespace grotto {

// The addresses that may connect to a port. An empty list admits everyone.
class AllowList {
 public:
  // An address or a network: "10.0.0.5", "10.0.0.0/24" or "fd00::/8". Anything else throws.
  void add(std::string_view network);

  bool empty() const { return networks_.empty(); }
  bool admits(std::string_view address) const;

  // Whether it is empty, or has a network such as 0.0.0.0/0.
  bool admits_anyone() const;

 private:
  // IPv4 is held as IPv6 maps it, which is also how a socket for both reports its peers.
  struct Network {
    std::array<uint8_t, 16> address;
    size_t prefix_bits;
  };

  std::vector<Network> networks_;
};

// Whether only this machine can reach a host given by number, or as "localhost".
bool is_loopback(std::string_view host);

}  // namespace grotto
