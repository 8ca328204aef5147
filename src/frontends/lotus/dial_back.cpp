#include "frontends/lotus/dial_back.h"

#include "frontends/lotus/messages.h"
#include "frontends/lotus/registrar.h"
#include "frontends/lotus/replies.h"

namespace grotto::lotus {
namespace {

// Answers only the doctor's probe. The miner may send real calls to this port while the daemon is
// down.
Exchange::Reply answer_probe(Exchange& exchange) {
  if (auto refusal = refusal_unless_call(exchange)) return *refusal;
  if (exchange.path != kProbePath || exchange.body_size > kKiB) return {404, "no worker is here"};
  std::string body;
  exchange.read_body([&](std::string_view piece) { body += piece; });
  return error_reply(RpcCall::parse(body).id, kCallFailed, kProbeMessage);
}

}  // namespace

std::string test_dial_back(const LotusConfig& config, const Miner& miner) {
  std::optional<HttpPort> port;
  std::string why_not_listening;
  try {
    port.emplace(config.listen, answer_probe, HttpPort::Options());
  } catch (const Error& error) {
    why_not_listening = fmt::format("{}; ", error.what());
  }
  const std::string ours = advertised_url(config, port ? port->address() : config.listen).text();
  try {
    miner.call("WorkerConnect", Message::array({ours + std::string(kProbePath)}));
  } catch (const Error& error) {
    if (std::string_view(error.what()).find(kProbeMessage) != std::string_view::npos) return ours;
    throw Error(Cause::host, "the miner cannot reach {}: {}{}", ours, why_not_listening,
                error.what());
  }
  throw Error(Cause::host, "the miner found another worker at {}", ours);
}

}  // namespace grotto::lotus
