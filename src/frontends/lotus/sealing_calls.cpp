#include "frontends/lotus/sealing_calls.h"

#include "base/uuid.h"

namespace grotto::lotus {
namespace {

using namespace std::chrono_literals;

// A call that this many processes have died over may be what kills them.
constexpr unsigned kMostStarts = 10;

// The parameters' text, the copy that SQLite reads it through, and the bytes decoded from it.
constexpr uint64_t kMemoryPerInputByte = 3;

std::string label_of(const JournalEntry& entry) {
  return fmt::format("lotus-{}-{}-{}", entry.sector.miner, entry.sector.number,
                     entry.uuid.substr(0, 8));
}

Message call_id_of(const JournalEntry& entry) {
  return {{"Sector", {{"Miner", entry.sector.miner}, {"Number", entry.sector.number}}},
          {"ID", entry.uuid}};
}

CallResult restarted(std::string_view why) {
  return {.code = CallResult::kWorkerRestarted, .message = fmt::format("try again: {}", why)};
}

bool is_already_returned(std::string_view refusal) {
  return refusal.find("already reported") != std::string_view::npos ||
         refusal.find("already has a response") != std::string_view::npos;
}

}  // namespace

SealingCalls::SealingCalls(const Config& config, ProverState& state, const Miner& miner)
    : state_(state),
      miner_(miner),
      give_up_after_(config.lotus->give_up_after),
      journal_(config.state_folder()) {
  for (JournalEntry& entry : journal_.entries()) {
    state_.log.info(fmt::format("{} is taken up from the journal", label_of(entry)));
    calls_.push_back({.entry = std::move(entry)});
  }
  report_count();
  for (size_t i = 0; i <= config.lotus->max_sealing_calls; ++i) {
    const Duty duty = i == 0 ? Duty::returning : Duty::proving;
    threads_.emplace_back([this, duty](const std::stop_token& stop) { work(duty, stop); });
  }
}

Message SealingCalls::accept(ProofKind kind, std::string_view params, CallText text) {
  Call call{.entry = {make_uuid(), SectorId::of_sealing_call(params), kind}};
  const bool is_saved =
      write_journal(call, "it is proved from memory, and a restart would leave the miner waiting",
                    [&] { journal_.add(call.entry); }) &&
      write_journal(call, "it is proved from memory, and a restart would fail it",
                    [&] { journal_.add_input(call.entry.uuid, params); });
  if (!is_saved) {
    call.unsaved_params = params;
    call.unsaved_text = std::move(text);
  }
  return enlist(std::move(call));
}

Message SealingCalls::accept_only_to_fail(ProofKind kind, SectorId sector, const Error& error) {
  Call call{.entry = {make_uuid(), sector, kind}};
  write_journal(call, "a restart would leave the miner waiting", [&] { journal_.add(call.entry); });
  state_.report_refusal({0, label_of(call.entry), kind}, error);
  finish(call, {.message = describe_failure(error)});
  return enlist(std::move(call));
}

Message SealingCalls::enlist(Call call) {
  Message id = call_id_of(call.entry);
  const std::scoped_lock lock(mutex_);
  calls_.push_back(std::move(call));
  report_count();
  changed_.notify_all();
  return id;
}

void SealingCalls::report_count() const { state_.lotus.set_unanswered_calls(0, calls_.size()); }

void SealingCalls::drain() { is_draining_ = true; }

void SealingCalls::flush() {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, 5s, [&] {
    return std::ranges::none_of(
        calls_, [&](const Call& call) { return call.is_busy || is_due(call, Duty::returning); });
  });
  if (calls_.empty()) return;
  state_.log.warn(
      fmt::format("the miner still waits for {} sealing call(s), which are answered "
                  "when the daemon is started again",
                  calls_.size()));
}

bool SealingCalls::is_due(const Call& call, Duty duty) const {
  if (call.is_busy || Clock::now() < call.next_try) return false;
  return duty == Duty::returning ? call.entry.result.has_value()
                                 : !call.entry.result && !is_draining_;
}

void SealingCalls::work(Duty duty, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    auto call = calls_.end();
    const auto finds_one = [&] {
      call = std::ranges::find_if(calls_, [&](const Call& other) { return is_due(other, duty); });
      return call != calls_.end();
    };
    if (!changed_.wait_for(lock, stop, 250ms, finds_one)) continue;

    call->is_busy = true;
    lock.unlock();
    const bool is_returned = duty == Duty::returning && try_returning(*call);
    if (duty == Duty::proving) try_proving(*call);
    lock.lock();
    call->is_busy = false;
    if (is_returned) calls_.erase(call);
    report_count();
    changed_.notify_all();
  }
}

void SealingCalls::try_proving(Call& call) {
  try {
    finish(call, prove(call));
  } catch (const Error& error) {
    handle_fault(call, error);
  } catch (const std::exception& error) {
    handle_fault(call, Error(Cause::host, "{}", error.what()));
  }
}

CallResult SealingCalls::prove(Call& call) {
  const JournalEntry& entry = call.entry;
  if (entry.starts >= kMostStarts)
    return restarted(fmt::format("the daemon ended {} times while proving it", entry.starts));
  const bool is_saved = call.unsaved_params.empty();
  const auto size = is_saved ? journal_.input_size(entry.uuid) : call.unsaved_params.size();
  if (!size) return restarted("the daemon restarted, and its journal had not taken the input");
  if (!std::exchange(call.is_start_counted, true) && is_saved)
    write_journal(call, "this start is not counted", [&] { journal_.count_start(entry.uuid); });

  Submission submission{.label = label_of(entry)};
  try {
    submission.memory = state_.engine.reserve_request(entry.kind, *size * kMemoryPerInputByte);
    submission.request = is_saved ? read_sealing_call(entry.kind, journal_.input(entry.uuid))
                                  : read_sealing_call(entry.kind, call.unsaved_params);
  } catch (const Error& error) {
    state_.report_refusal({0, submission.label, entry.kind}, error);
    throw;
  }
  const Outcome outcome = state_.engine.submit(std::move(submission)).outcome.get();
  if (outcome.status == Outcome::Status::completed) return {.proof = outcome.proof};
  throw outcome.error.value_or(Error(Cause::host, "it was cancelled"));
}

void SealingCalls::handle_fault(Call& call, const Error& error) {
  const bool may_pass = error.cause() != Cause::bad_input && error.cause() != Cause::unsupported;
  if (may_pass && is_draining_) return;
  if (!call.first_fault) call.first_fault = Clock::now();
  if (!may_pass || Clock::now() - *call.first_fault >= give_up_after_) {
    finish(call, {.message = describe_failure(error)});
    return;
  }
  call.pause = std::clamp<Clock::duration>(2 * call.pause, 1s, 60s);
  call.next_try = Clock::now() + call.pause;
  state_.log.warn(fmt::format("{} is tried again in {:g} s, and the miner is not told: {}",
                              label_of(call.entry), to_seconds(call.pause), error.what()));
}

void SealingCalls::finish(Call& call, CallResult result) {
  if (result.proof.empty())
    state_.log.error(
        fmt::format("{} is returned as failed: {}", label_of(call.entry), result.message));
  write_journal(call, "its result is held only in memory",
                [&] { journal_.set_result(call.entry.uuid, result); });
  call.entry.result = std::move(result);
  call.unsaved_params = {};
  call.unsaved_text = {};
  call.pause = {};
}

bool SealingCalls::try_returning(Call& call) {
  const auto& [proof, code, message] = *call.entry.result;
  try {
    miner_.call(
        by_kind(call.entry.kind, {"ReturnSealCommit2", "ReturnProveReplicaUpdate2", "", ""}),
        Message::array(
            {call_id_of(call.entry), proof.empty() ? Message() : Message(to_base64(proof)),
             proof.empty() ? Message{{"Code", code}, {"Message", message}} : Message()}));
  } catch (const std::exception& error) {
    if (!is_already_returned(error.what())) {
      if (call.pause == 0s) {
        state_.log.warn(fmt::format("{} cannot be returned yet, and is tried until it can: {}",
                                    label_of(call.entry), error.what()));
      }
      call.pause = std::clamp<Clock::duration>(2 * call.pause, 1s, 5s);
      call.next_try = Clock::now() + call.pause;
      return false;
    }
  }
  write_journal(call, "a restart would return it again, which does no harm",
                [&] { journal_.remove(call.entry.uuid); });
  state_.log.info(fmt::format("{} was returned to the miner", label_of(call.entry)));
  return true;
}

bool SealingCalls::write_journal(const Call& call, std::string_view consequence,
                                 const std::function<void()>& write) const {
  try {
    write();
    return true;
  } catch (const std::exception& error) {
    state_.log.error(fmt::format("{}: the journal cannot be written, so {}: {}",
                                 label_of(call.entry), consequence, error.what()));
    return false;
  }
}

}  // namespace grotto::lotus
