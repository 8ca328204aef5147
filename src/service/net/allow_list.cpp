#include "service/net/allow_list.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>
#include <optional>

#include "base/error.h"

namespace grotto {
namespace {

using IpAddress = std::array<uint8_t, 16>;

constexpr size_t kAddressBits = 128;
constexpr size_t kBitsBeforeIpv4 = 96;
constexpr IpAddress kIpv4Space{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

bool is_ipv4(std::string_view text) { return text.find(':') == std::string_view::npos; }

std::optional<IpAddress> parse_ip(std::string_view text) {
  const std::string mapped = (is_ipv4(text) ? "::ffff:" : "") + std::string(text);
  IpAddress address;
  // Refuse a bare number such as "10", which would be read as a group of an IPv6 address.
  if (is_ipv4(text) && text.find('.') == std::string_view::npos) return std::nullopt;
  if (inet_pton(AF_INET6, mapped.c_str(), address.data()) != 1) return std::nullopt;
  return address;
}

IpAddress first_bits(IpAddress address, size_t count) {
  for (size_t bit = count; bit < kAddressBits; ++bit) address[bit / 8] &= ~(0x80U >> bit % 8);
  return address;
}

std::optional<size_t> parse_prefix(std::string_view digits, size_t longest) {
  size_t bits = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), bits);
  if (failure != std::errc() || end != digits.end() || bits > longest) return std::nullopt;
  return bits;
}

}  // namespace

void AllowList::add(std::string_view network) {
  const size_t slash = network.find('/');
  const std::string_view host = network.substr(0, slash);
  const size_t skipped = is_ipv4(host) ? kBitsBeforeIpv4 : 0;
  const auto address = parse_ip(host);
  const auto bits = slash == std::string_view::npos
                        ? kAddressBits - skipped
                        : parse_prefix(network.substr(slash + 1), kAddressBits - skipped);
  if (!address || !bits)
    throw bad_input("{} is not an IP address, or a network such as \"10.0.0.0/24\"",
                    quote(network));
  // Refuse an entry such as 10.0.0.5/24: its author may mean one machine, but it admits a network.
  if (first_bits(*address, skipped + *bits) != *address)
    throw bad_input("{} has bits set after its first {}", quote(network), *bits);
  networks_.push_back({*address, skipped + *bits});
}

bool AllowList::admits(std::string_view address) const {
  const auto peer = parse_ip(address.substr(0, address.find('%')));  // Drops a zone such as %eth0.
  return empty() || std::ranges::any_of(networks_, [&](const Network& network) {
           return peer && first_bits(*peer, network.prefix_bits) == network.address;
         });
}

bool AllowList::admits_anyone() const {
  return empty() || std::ranges::any_of(networks_, [](const Network& network) {
           return network.prefix_bits == 0 ||
                  (network.prefix_bits == kBitsBeforeIpv4 && network.address == kIpv4Space);
         });
}

bool is_loopback(std::string_view host) {
  AllowList loopback;
  loopback.add("127.0.0.0/8");
  loopback.add("::1");
  return host == "localhost" || loopback.admits(host);
}

}  // namespace grotto
