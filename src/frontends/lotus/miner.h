#pragma once

#include <nlohmann/json.hpp>
#include <stop_token>

#include "base/time.h"
#include "filecoin/circuit_id.h"
#include "frontends/lotus/api_info.h"
#include "frontends/lotus/http_post.h"

namespace grotto::lotus {

using Message = nlohmann::ordered_json;

inline constexpr int kNoSuchMethod = -32601;

// Bytes that are not UTF-8 are replaced.
std::string to_text(const Message& message);

// The calls that we make to a miner and its stores, with the operator's token. Any thread may make
// them. An Error has Cause::bad_input if the other side answered with a failure of that one call,
// and Cause::unsupported if it refused our token.
class Miner {
 public:
  static constexpr Clock::duration kPatience = std::chrono::seconds(30);

  explicit Miner(ApiInfo info) : info_(std::move(info)) {}

  const ApiInfo& info() const { return info_; }
  std::string address() const { return info_.url.text(); }

  // Returns the result, in JSON. A call without parameters takes an empty array.
  std::string call(std::string_view method, const Message& params = Message::array(),
                   const std::stop_token& abandonment = {}) const;

  // It asks with no token, so it can tell even if ours is refused.
  bool is_chain_node() const;

  bool has_admin_rights(std::string_view token) const;
  bool have_we_admin_rights() const { return has_admin_rights(info_.token); }

  // Asks the machine that has a sector's files for its vanilla proof, and waits until it is
  // abandoned. Its errors have the causes that a sectors::Read gives.
  std::string vanilla_proof(const std::string& base_url, const std::string& request,
                            const std::stop_token& abandonment) const;

  // Fails the calls under way, and all later ones.
  void hang_up() { hung_up_.request_stop(); }

 private:
  HttpResponse send(HttpPost post, const std::stop_token& abandonment) const;
  HttpResponse send_call(std::string_view method, const Message& params, std::string_view token,
                         const std::stop_token& abandonment) const;
  std::string quote_without_token(std::string_view message) const;

  ApiInfo info_;
  std::stop_source hung_up_;
};

// Who the miner is, by its own account.
struct MinerIdentity {
  std::string actor;  // Its address, quoted for messages.
  uint64_t id;        // 1000 for f01000.
  SectorSize size;

  // Throws unless it is a lotus-miner, and our token has admin rights there.
  static MinerIdentity ask(const Miner& miner);

  // It asks only for the id.
  static uint64_t id_of(const Miner& miner);

  // It is new each time the miner starts.
  static std::string session_of(const Miner& miner);
};

}  // namespace grotto::lotus
