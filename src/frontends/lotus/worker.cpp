#include "frontends/lotus/worker.h"

#include "frontends/lotus/dial_back.h"
#include "frontends/lotus/post_calls.h"
#include "frontends/lotus/registrar.h"
#include "frontends/lotus/replies.h"
#include "frontends/lotus/sealing_calls.h"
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

// A call's text. If it could not be taken in, only its start is kept, to find out whom to tell.
struct Received {
  CallText text;
  std::optional<Error> refusal;
};

// Repeats `step` until it works, or the caller hangs up. A Commit2 that was refused instead would
// cost its sector hours.
template <class Step>
auto wait_for_step(const Exchange& exchange, std::chrono::milliseconds pause, const Step& step) {
  for (;; std::this_thread::sleep_for(pause)) {
    try {
      return step();
    } catch (const Error&) {
      if (exchange.has_hung_up()) throw;
    }
  }
}

}  // namespace

class Worker::Parts {
 public:
  Parts(const Config& config, ProverState& state)
      : config_(config.lotus.value()),
        state_(state),
        miner_(ApiInfo::find(config_.api_info_file)),
        sources_(config_, miner_, std::bind_front(&Parts::report_store, this)),
        registrar_(config, state, miner_, tokens_, *board_) {
    state.lotus.show({board_});
    if (config_.roles.contains(Lane::sealing)) state_folder_ = config.state_folder();
    // All that can fail comes before the journal's calls begin to be proved.
    in_context("lotus.listen", [&] {
      port_.emplace(
          config_.listen, [this](Exchange& exchange) { return serve(exchange); },
          HttpPort::Options{.listener = {state.listener_watch()}});
    });
    const Url ours = advertised_url(config_, port_->address());
    if (config_.roles.contains(Lane::sealing)) sealing_.emplace(config, state, miner_);
    is_ready_ = true;
    state.log.info(fmt::format("the Lotus worker listens on {}, and the miner is told {}",
                               port_->address(), ours.text()));
    registrar_.start(ours);
  }

  void drain() {
    registrar_.drain();
    if (sealing_) sealing_->drain();
  }

  bool is_reading_sectors() const { return posts_.is_reading(); }

  bool close() {
    if (!port_) return sources_.close();
    if (sealing_) sealing_->flush();
    miner_.hang_up();
    port_.reset();
    return sources_.close();
  }

 private:
  std::optional<Lane> role_at(std::string_view path) const {
    for (const Lane role : config_.roles) {
      if (path == fmt::format("/{}/rpc/v0", role_name(role))) return role;
    }
    return std::nullopt;
  }

  void report_store(const std::filesystem::path& store, const std::string& fault) {
    const std::string name = quote_whole(store.native());
    board_->update([&](LotusStatus::Miner& status) {
      status.missing_stores.erase(name);
      if (!fault.empty()) status.missing_stores[name] = fault;
    });
    if (fault.empty()) return state_.log.info(fmt::format("lotus.stores: {} is back", name));
    state_.log.warn("lotus.stores: its sectors are asked of the miner for now: " + fault);
  }

  bool admits(const Exchange& exchange, std::optional<Lane> role) {
    using std::chrono_literals::operator""ms;
    wait_for_step(exchange, 10ms, [&] {
      if (!is_ready_) throw Error(Cause::host, "the daemon is starting");
    });
    const auto ask_miner = [&] { return tokens_.admits(exchange.authorization); };
    return role == Lane::sealing ? wait_for_step(exchange, 500ms, ask_miner) : ask_miner();
  }

  CallText make_room(const Exchange& exchange, Lane role) const {
    const uint64_t size = exchange.body_size;
    if (size <= kLongestSmallCall) return CallText::in_memory(size);
    if (size > kLongestCall)
      throw bad_input("the call has {}, and the limit is {}", format_size(size),
                      format_size(kLongestCall));
    try {
      if (role == Lane::sealing) return CallText::on_disk(size, state_folder_);
    } catch (const Error& error) {
      state_.log.warn(fmt::format("a sealing call is received in memory, not in {}: {}",
                                  quote_whole(state_folder_.native()), error.what()));
    }
    // A PoSt's parsed call is a second copy of its text.
    const uint64_t needed = role == Lane::sealing ? size : 2 * size;
    return CallText::in_memory(
        size, wait_for_room(state_.engine, first_kind_in(role), needed, checker_of(exchange)));
  }

  Received receive(Exchange& exchange, std::optional<Lane> role) const {
    Received received;
    try {
      received.text = role ? make_room(exchange, *role) : CallText::in_memory(kLongestSmallCall);
    } catch (const Error& error) {
      received = {CallText::in_memory(kLongestSmallCall), error};
    }
    received.text.receive(exchange);
    return received;
  }

  Exchange::Reply serve(Exchange& exchange) {
    if (auto refusal = refusal_unless_call(exchange)) return *refusal;
    const std::optional<Lane> role = role_at(exchange.path);
    if (!admits(exchange, role)) {
      state_.denials.report(Denial::token,
                            fmt::format("{} called the Lotus worker without an admin token of the "
                                        "miner's",
                                        exchange.peer));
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

  std::optional<Message> result_of(const RpcCall& call, Lane role, Received& received,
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
    if (!received.refusal) return sealing_->accept(*kind, call.params, std::move(received.text));
    return sealing_->accept_only_to_fail(*kind, SectorId::of_sealing_call(call.params),
                                         *received.refusal);
  }

  LotusConfig config_;
  ProverState& state_;
  std::filesystem::path state_folder_;
  std::shared_ptr<MinerBoard> board_ = std::make_shared<MinerBoard>(LotusStatus::Miner());
  Miner miner_;
  TokenCheck tokens_{miner_};
  SectorSources sources_;
  PostCalls posts_{state_, sources_, *board_};
  Registrar registrar_;
  std::optional<SealingCalls> sealing_;
  std::atomic<bool> is_ready_ = false;
  std::optional<HttpPort> port_;
};

Worker::Worker(const Config& config, ProverState& state)
    : parts_(std::make_unique<Parts>(config, state)) {}

Worker::~Worker() = default;

void Worker::drain() { parts_->drain(); }

bool Worker::is_reading_sectors() const { return parts_->is_reading_sectors(); }

bool Worker::close() { return parts_->close(); }

}  // namespace grotto::lotus
