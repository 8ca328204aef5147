#include "frontends/lotus/miner.h"

#include <httplib.h>

#include "base/json.h"

namespace grotto::lotus {
namespace {

// A WinningPoSt's vanilla proof, of 180 KB, is the longest answer that we ask for.
constexpr size_t kLongestResponse = JsonDocument::kLongest;

std::unique_ptr<httplib::ClientImpl> client_for(const Url& url, Clock::duration patience) {
  auto client = url.is_tls ? std::make_unique<httplib::SSLClient>(url.host, url.port)
                           : std::make_unique<httplib::ClientImpl>(url.host, url.port);
  client->set_connection_timeout(std::min<Clock::duration>(patience, std::chrono::seconds(5)));
  client->set_read_timeout(patience);
  client->set_write_timeout(patience);
  client->set_tcp_nodelay(true);
  return client;
}

std::string describe_transport_failure(httplib::Error error) {
  if (error == httplib::Error::Connection || error == httplib::Error::ConnectionTimeout)
    return "cannot connect";
  if (error == httplib::Error::Canceled) return "its answer is too long";
  return fmt::format("no answer ({})", httplib::to_string(error));
}

Error token_refused(const std::string& address) {
  return {Cause::host, "{} refuses our token: give Grotto a new MINER_API_INFO", address};
}

}  // namespace

std::string to_text(const Message& message) {
  return message.dump(-1, ' ', false, Message::error_handler_t::replace);
}

Miner::Response Miner::post(const Url& url, const std::string& body,
                            Clock::duration patience) const {
  Response response;
  httplib::Request request;
  request.method = "POST";
  request.path = url.path;
  request.headers = {{"Authorization", "Bearer " + info_.token},
                     {"Content-Type", "application/json"}};
  request.body = body;
  request.content_receiver = [&](const char* data, size_t size, uint64_t /*offset*/,
                                 uint64_t /*total*/) {
    return response.body.append(data, size).size() <= kLongestResponse;
  };

  const auto client = client_for(url, patience);
  const std::stop_callback interrupt(hung_up_.get_token(), [&] { client->stop(); });
  if (!hung_up_.stop_requested()) {
    const httplib::Result result = client->send(request);
    response.status = result ? result->status : 0;
    if (!result) response.body = describe_transport_failure(result.error());
  }
  if (hung_up_.stop_requested()) throw Error(Cause::host, "the daemon is shutting down");
  return response;
}

std::string Miner::quote_without_token(std::string_view message) const {
  const bool has_token = message.find(info_.token) != std::string_view::npos;
  return has_token ? "(a message that holds our token)" : quote_whole(message);
}

std::string Miner::call(std::string_view method, const Message& params) const {
  const Message request{{"jsonrpc", "2.0"},
                        {"id", 1},
                        {"method", fmt::format("Filecoin.{}", method)},
                        {"params", params}};
  const Response response = post(info_.url / "rpc/v0", to_text(request), kPatience);
  const std::string miner = "the miner at " + address();
  if (response.status == 0) throw Error(Cause::host, "{}: {}", miner, response.body);
  if (response.status == 401) throw token_refused(miner);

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
                                 Clock::duration patience) const {
  const Url url = Url::parse(base_url) / "vanilla/single";
  Response response = post(url, request, patience);
  if (response.status == 200) return std::move(response.body);
  if (response.status == 401) throw token_refused(url.text());
  throw bad_input("{}", response.status == 0 ? response.body : quote_without_token(response.body));
}

MinerIdentity MinerIdentity::ask(const Miner& miner) {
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
  const std::string actor(JsonDocument(miner.call("ActorAddress")).root().text());
  const uint64_t bytes =
      JsonDocument(miner.call("ActorSectorSize", Message::array({actor}))).root().integer();
  return {quote(actor), SectorSize::of_height(std::countr_zero(bytes / sizeof(Bytes32)))};
}

}  // namespace grotto::lotus
