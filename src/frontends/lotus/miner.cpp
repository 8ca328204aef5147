#include "frontends/lotus/miner.h"

#include <charconv>

#include "base/json/json.h"

namespace grotto::lotus {
namespace {

// A WinningPoSt's vanilla proof, of 180 KB, is the longest answer that we ask for.
constexpr size_t kLongestResponse = JsonDocument::kLongest;

Error token_refused(const std::string& who, long status) {
  return {Cause::unsupported,
          "{} refuses our token (HTTP status {}): give Grotto a new MINER_API_INFO", who, status};
}

// A store gives status 500 for every failure, so only its words tell a sector that is missing from
// a disk or an index that has failed for a moment.
bool says_missing(const HttpResponse& response) {
  const std::string words = to_lower(response.body);
  const bool has_such_words = words.find("not found") != std::string::npos ||
                              words.find("no such file") != std::string::npos;
  return response.status == 404 || (response.status == 500 && has_such_words);
}

// A chain node's API has the same version and the same general methods as a miner's. So it shows
// itself only by some other failure, which this explains.
template <class Ask>
auto unless_chain_node(const Miner& miner, const Ask& ask) {
  try {
    return ask();
  } catch (const Error& error) {
    if (error.cause() == Cause::host || !miner.is_chain_node()) throw;
    throw bad_input(
        "{} is a chain node, not a lotus-miner: use what `lotus-miner auth api-info --perm admin` "
        "prints, whose port is usually 2345",
        miner.address());
  }
}

std::string actor_of(const Miner& miner) {
  return std::string(JsonDocument(miner.call("ActorAddress")).root().text());
}

// After the network's letter, the protocol 0 says that the rest is a number.
uint64_t id_in(std::string_view actor) {
  uint64_t id = 0;
  if (actor.size() > 2 && actor[1] == '0') {
    const auto [end, failure] = std::from_chars(actor.begin() + 2, actor.end(), id);
    if (failure == std::errc() && end == actor.end()) return id;
  }
  throw bad_input("the miner's address is {}, not one such as f01000", quote(actor));
}

MinerIdentity identify(const Miner& miner) {
  constexpr uint64_t kMinerApi = 0x0105;  // 1.5, and any patch level.
  const uint64_t version = JsonDocument(miner.call("Version")).root()["APIVersion"].integer();
  if (version >> 8 != kMinerApi) {
    throw Error(Cause::unsupported, "{} has API version {}.{}, and a lotus-miner's is 1.5",
                miner.address(), version >> 16, version >> 8 & 0xff);
  }
  if (!miner.have_we_admin_rights()) {
    throw bad_input(
        "our token lacks the admin permission at {}: make one with `lotus-miner auth "
        "api-info --perm admin`",
        miner.address());
  }
  const std::string actor = actor_of(miner);
  const uint64_t bytes =
      JsonDocument(miner.call("ActorSectorSize", Message::array({actor}))).root().integer();
  return {quote(actor), id_in(actor),
          SectorSize::of_height(std::countr_zero(bytes / sizeof(Bytes32)))};
}

}  // namespace

std::string to_text(const Message& message) {
  return message.dump(-1, ' ', false, Message::error_handler_t::replace);
}

HttpResponse Miner::send(HttpPost post, const std::stop_token& abandonment) const {
  post.longest_response = kLongestResponse;
  post.is_abandoned = [&] { return hung_up_.stop_requested() || abandonment.stop_requested(); };
  HttpResponse response = post.is_abandoned() ? HttpResponse() : post.send();
  // This cause keeps the failure from being held against a sector.
  if (hung_up_.stop_requested()) throw Error(Cause::overloaded, "the daemon is shutting down");
  return response;
}

HttpResponse Miner::send_call(std::string_view method, const Message& params,
                              std::string_view token, const std::stop_token& abandonment) const {
  const std::string request = to_text({{"jsonrpc", "2.0"},
                                       {"id", 1},
                                       {"method", fmt::format("Filecoin.{}", method)},
                                       {"params", params}});
  return send({.url = (info_.url / "rpc/v0").with_query(),
               .token = token,
               .body = request,
               .time_limit = kPatience},
              abandonment);
}

std::string Miner::quote_without_token(std::string_view message) const {
  const bool has_token = message.find(info_.token) != std::string_view::npos;
  return has_token ? "(a message that holds our token)" : quote_whole(message);
}

std::string Miner::call(std::string_view method, const Message& params,
                        const std::stop_token& abandonment) const {
  const HttpResponse response = send_call(method, params, info_.token, abandonment);
  const std::string miner = "the miner at " + address();
  if (response.status == 0) throw Error(Cause::host, "{}: {}", miner, response.body);
  if (response.status == 401) throw token_refused(miner, response.status);

  std::string refusal;
  try {
    const JsonDocument document(response.body, "its answer");
    const std::optional<Json> error = document.root().find("error");
    if (!error || error->is_null()) {
      document.root()["jsonrpc"];
      const std::optional<Json> result = document.root().find("result");
      return result ? result->to_json() : "null";
    }
    refusal = (*error)["message"].text();
  } catch (const Error&) {
    throw Error(Cause::host, "{} does not answer in JSON-RPC (HTTP status {})", miner,
                response.status);
  }
  throw bad_input("{}: {}: {}", miner, method, quote_without_token(refusal));
}

// Every lotus-miner has ActorAddress. A lotus-worker lacks it too, but tells no stranger its
// Version.
bool Miner::is_chain_node() const {
  const auto error_code_of = [&](std::string_view method) {
    const Message answer =
        Message::parse(send_call(method, Message::array(), "", {}).body, nullptr, false);
    if (answer.contains("result")) return Message(0);
    const Message::json_pointer code("/error/code");
    return answer.contains(code) ? answer[code] : Message();
  };
  return error_code_of("ActorAddress") == kNoSuchMethod && error_code_of("Version") == 0;
}

bool Miner::has_admin_rights(std::string_view token) const {
  try {
    const JsonDocument rights(call("AuthVerify", Message::array({token})));
    return std::ranges::count(rights.root().items(rights.root().size()), "admin", &Json::text) > 0;
  } catch (const Error& error) {
    if (error.cause() == Cause::bad_input) return false;
    throw;
  }
}

std::string Miner::vanilla_proof(const std::string& base_url, const std::string& request,
                                 const std::stop_token& abandonment) const {
  const Url url = Url::parse(base_url) / "vanilla/single";
  HttpResponse response =
      send({.url = url.with_query(), .token = info_.token, .body = request}, abandonment);
  if (response.status == 200) return std::move(response.body);
  if (response.status == 0) throw Error(Cause::host, "{}", response.body);
  if (response.status == 401 || response.status == 403) throw token_refused("it", response.status);
  throw Error(says_missing(response) ? Cause::bad_input : Cause::host, "HTTP status {}: {}",
              response.status, quote_without_token(response.body));
}

MinerIdentity MinerIdentity::ask(const Miner& miner) {
  return unless_chain_node(miner, [&] { return identify(miner); });
}

uint64_t MinerIdentity::id_of(const Miner& miner) { return id_in(actor_of(miner)); }

std::string MinerIdentity::session_of(const Miner& miner) {
  return unless_chain_node(miner, [&] { return miner.call("Session"); });
}

}  // namespace grotto::lotus
