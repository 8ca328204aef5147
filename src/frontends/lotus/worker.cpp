#include "frontends/lotus/worker.h"

#include "frontends/lotus/dial_back.h"
#include "frontends/lotus/replies.h"
#include "frontends/lotus/worker_info.h"

namespace grotto::lotus {
namespace {

// A call this short is not counted against the budget, so a full queue never fails a heartbeat.
constexpr uint64_t kLongestSmallCall = 16 * kKiB;

std::string_view method_of(ProofKind kind) {
  return by_kind(kind, {"Filecoin.SealCommit2", "Filecoin.ProveReplicaUpdate2",
                        "Filecoin.GenerateWindowPoSt", "Filecoin.GenerateWinningPoSt"});
}

ProofKind first_kind_in(Lane role) {
  return *std::ranges::find(kProofKinds, role, [](ProofKind kind) { return policy_of(kind).lane; });
}

CheckCaller checker_of(const Exchange& exchange) {
  return [&exchange] {
    if (exchange.has_hung_up())
      throw Error(Cause::host, "the caller hung up, or the daemon stopped");
  };
}

// Repeats `step` until it works, or the caller hangs up. A Commit2 that was refused instead would
// cost its sector hours.
template <class Step>
auto wait_for_step(const Exchange& exchange, const Step& step) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(500))) {
    try {
      return step();
    } catch (const Error&) {
      if (exchange.has_hung_up()) throw;
    }
  }
}

}  // namespace

Worker::Worker(LotusConfig config, ApiInfo api_info, Url ours, ProverState& state,
               SealingService* sealing)
    : config_(std::move(config)),
      state_(state),
      sealing_(sealing),
      board_(std::make_shared<MinerBoard>(config_.name, config_.roles, "the worker is starting")),
      miner_(std::move(api_info)),
      sources_(config_, miner_, std::bind_front(&Worker::report_store, this)),
      registrar_(config_, miner_.info(), std::move(ours), state, tokens_, *board_, sealing) {}

void Worker::report_store(const std::filesystem::path& store, const std::string& fault) {
  const std::string name = quote_whole(store.native());
  board_->update([&](LotusStatus::Miner& status) {
    status.missing_stores.erase(name);
    if (!fault.empty()) status.missing_stores[name] = fault;
  });
  const std::string setting = "lotus.stores" + for_miner(config_.name);
  if (fault.empty()) return state_.log.info(fmt::format("{}: {} is back", setting, name));
  state_.log.warn(
      fmt::format("{}: its sectors are asked of the miner for now: {}", setting, fault));
}

bool Worker::admits(const Exchange& exchange, std::optional<Lane> role) {
  const auto ask_miner = [&] { return tokens_.admits(exchange.authorization); };
  return role == Lane::sealing ? wait_for_step(exchange, ask_miner) : ask_miner();
}

CallText Worker::make_room(const Exchange& exchange, Lane role) {
  const uint64_t size = exchange.body_size;
  if (size <= kLongestSmallCall) return CallText::in_memory(size);
  if (size > kLongestCall)
    throw bad_input("the call has {}, and the limit is {}", format_size(size),
                    format_size(kLongestCall));
  try {
    if (role == Lane::sealing) return CallText::on_disk(size, sealing_->folder());
  } catch (const Error& error) {
    state_.log.warn(fmt::format("a sealing call is received in memory, not in {}: {}",
                                quote_whole(sealing_->folder().native()), error.what()));
  }
  // A PoSt's parsed call is a second copy of its text.
  const uint64_t needed = role == Lane::sealing ? size : 2 * size;
  return CallText::in_memory(
      size, share_.wait_for_room(first_kind_in(role), needed, checker_of(exchange)));
}

Worker::Received Worker::receive(Exchange& exchange, std::optional<Lane> role) {
  Received received;
  try {
    received.text = role ? make_room(exchange, *role) : CallText::in_memory(kLongestSmallCall);
  } catch (const Error& error) {
    received = {CallText::in_memory(kLongestSmallCall), error};
  }
  received.text.receive(exchange);
  return received;
}

Exchange::Reply Worker::serve(Exchange& exchange, std::optional<Lane> role) {
  if (auto refusal = refusal_unless_call(exchange)) return *refusal;
  if (!admits(exchange, role)) {
    state_.denials.report(
        Denial::token,
        fmt::format("{} called the Lotus worker{} without an admin token of the miner's",
                    exchange.peer, for_miner(config_.name)));
    return {401, ""};
  }
  if (!role && exchange.path != kProbePath) return {404, "no worker is here"};
  if (role != Lane::sealing && exchange.body_size > kLongestCall)
    return {413, fmt::format("the limit for a call is {}", format_size(kLongestCall))};

  Received received = receive(exchange, role);
  const std::string_view text = received.text.view();
  RpcCall call;
  try {
    call = received.refusal ? RpcCall::parse_head(text) : RpcCall::parse(text);
  } catch (const Error& error) {
    return error_reply("null", kUnreadableCall, received.refusal.value_or(error).what());
  }
  if (!role) return error_reply(call.id, kCallFailed, kProbeMessage);
  try {
    if (const auto result = result_of(call, *role, received, exchange))
      return result_reply(call.id, *result);
    return error_reply(call.id, kNoSuchMethod,
                       fmt::format("{} is not served here", quote(call.method)));
  } catch (const Error& error) {
    return error_reply(call.id, kCallFailed, describe_failure(error));
  }
}

std::optional<Message> Worker::result_of(const RpcCall& call, Lane role, Received& received,
                                         const Exchange& exchange) {
  if (call.method == "Filecoin.Version") return kWorkerApiVersion;
  if (call.method == "Filecoin.Session") return registrar_.session(role);
  if (call.method == "Filecoin.TaskTypes") return registrar_.task_types(role);
  if (call.method == "Filecoin.Paths") return Message::array();
  if (call.method == "Filecoin.Info") {
    return worker_info(role, config_.max_sealing_calls, state_.settings.host_budget,
                       state_.engine.status().devices);
  }

  const auto* kind = std::ranges::find(kProofKinds, call.method, method_of);
  if (kind == kProofKinds.end() || policy_of(*kind).lane != role) return std::nullopt;
  if (role != Lane::sealing) {
    if (received.refusal) throw Error(*received.refusal);
    return posts_.answer(*kind, call.params, checker_of(exchange));
  }
  SealingCalls& calls = sealing_calls(exchange);
  if (!received.refusal) return calls.accept(*kind, call.params, std::move(received.text));
  return calls.accept_only_to_fail(*kind, SectorId::of_sealing_call(call.params),
                                   *received.refusal);
}

// A call's own text could name any miner, so its owner is the one that vouched for its token.
SealingCalls& Worker::sealing_calls(const Exchange& exchange) {
  const std::optional<uint64_t> actor = board_->read().actor;
  const auto ask_miner = [&] { return MinerIdentity::id_of(miner_); };
  return sealing_->calls_of(actor ? *actor : wait_for_step(exchange, ask_miner));
}

}  // namespace grotto::lotus
