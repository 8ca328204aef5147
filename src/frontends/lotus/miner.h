#pragma once

#include <nlohmann/json.hpp>
#include <stop_token>

#include "base/time.h"
#include "filecoin/circuit_id.h"
#include "frontends/lotus/api_info.h"

namespace grotto::lotus {

using Message = nlohmann::ordered_json;

// Bytes that are not UTF-8 are replaced.
std::string to_text(const Message& message);

// The calls that we make to a miner and its stores, with the operator's token. Any thread may make
// them. An Error has Cause::bad_input if the other side answered with a failure of that one call.
class Miner {
 public:
  static constexpr Clock::duration kPatience = std::chrono::seconds(30);

  explicit Miner(ApiInfo info) : info_(std::move(info)) {}

  std::string address() const { return info_.url.text(); }

  // Returns the result, in JSON. A call without parameters takes an empty array.
  std::string call(std::string_view method, const Message& params = Message::array()) const;

  bool has_admin_rights(std::string_view token) const;
  bool have_we_admin_rights() const { return has_admin_rights(info_.token); }

  // Asks the machine that has a sector's files for its vanilla proof. A machine that cannot be
  // reached counts as a failure of this one call too.
  std::string vanilla_proof(const std::string& base_url, const std::string& request,
                            Clock::duration patience) const;

  // Fails the calls under way, and all later ones.
  void hang_up() { hung_up_.request_stop(); }

 private:
  struct Response {
    int status = 0;  // Zero if there was none, and then the body says why.
    std::string body;
  };

  Response post(const Url& url, const std::string& body, Clock::duration patience) const;
  std::string quote_without_token(std::string_view message) const;

  ApiInfo info_;
  std::stop_source hung_up_;
};

// Who the miner is, by its own account.
struct MinerIdentity {
  std::string actor;  // Its address, quoted for messages.
  SectorSize size;

  // Throws unless it is a lotus-miner, and our token has admin rights there.
  static MinerIdentity ask(const Miner& miner);
};

}  // namespace grotto::lotus
