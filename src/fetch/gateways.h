#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

namespace grotto::fetch {

// Where files come from, in the order to try. A file's URL is a gateway's with the CID appended.
class Gateways {
 public:
  // The first two are Lotus's (go-paramfetch v0.0.6), and the last is Curio's.
  static constexpr std::array kPublic{"https://filecoin-proofs.chainsafe.dev/ipfs/",
                                      "https://vault.ezpdpz.net/ipfs/",
                                      "https://pub-08ae819c828244bdbe5f615fd8c5e144.r2.dev/ipfs/"};

  // Those in `list`, which has commas between them, or else in IPFS_GATEWAY, or else the public
  // ones.
  explicit Gateways(const std::optional<std::string>& list);

  const std::vector<std::string>& urls() const { return urls_; }

  // Puts it first, so that the next file does not wait again for those that have failed.
  void prefer(size_t index);

 private:
  std::vector<std::string> urls_;
};

}  // namespace grotto::fetch
