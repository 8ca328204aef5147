#include "frontends/lotus/sealing_calls.h"

#include "base/uuid.h"

namespace grotto::lotus {
namespace {

using namespace std::chrono_literals;

// A call that this many processes have died over may be what kills them.
constexpr unsigned kMostStarts = 10;

// The parameters' text, the copy that SQLite reads it through, and the bytes decoded from it.
constexpr uint64_t kMemoryPerInputByte = 3;

// How soon a call is noticed once it is due for another try, or cancelled.
constexpr auto kPollPeriod = 250ms;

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

CallResult cancelled() { return {.message = "Grotto's operator cancelled it"}; }

bool is_already_returned(std::string_view refusal) {
  return refusal.find("already reported") != std::string_view::npos ||
         refusal.find("already has a response") != std::string_view::npos;
}

}  // namespace

SealingCalls::SealingCalls(uint64_t actor, Shared& shared) : actor_(actor), shared_(shared) {
  start_thread(Duty::returning);
  start_thread(Duty::proving);
}

void SealingCalls::connect(const ApiInfo& miner, const LotusConfig& config) {
  const std::scoped_lock lock(mutex_);
  if (!miner_ || miner_->info() != miner) {
    if (miner_) miner_->hang_up();
    miner_ = std::make_shared<Miner>(miner);
  }
  give_up_after_ = config.give_up_after;
  most_being_proved_ = config.max_sealing_calls;
  while (threads_.size() <= most_being_proved_) start_thread(Duty::proving);
  changed_.notify_all();
}

void SealingCalls::take_up(JournalEntry entry) {
  state_.log.info(fmt::format("{} is taken up from the journal", label_of(entry)));
  enlist({.entry = std::move(entry)});
}

SealingCalls::Call SealingCalls::new_call(ProofKind kind, SectorId sector) const {
  return {.entry = {.uuid = make_uuid(), .sector = sector, .kind = kind, .owner = actor_}};
}

JobTag SealingCalls::tag_of(const JournalEntry& entry) const {
  return {0, label_of(entry), entry.kind, {std::string(kCaller), actor_, entry.sector.number}};
}

Message SealingCalls::accept(ProofKind kind, std::string_view params, CallText text) {
  Call call = new_call(kind, SectorId::of_sealing_call(params));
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
  Call call = new_call(kind, sector);
  write_journal(call, "a restart would leave the miner waiting", [&] { journal_.add(call.entry); });
  state_.report_refusal(tag_of(call.entry), error);
  finish(call, {.message = describe_failure(error)});
  return enlist(std::move(call));
}

Message SealingCalls::enlist(Call call) {
  Message id = call_id_of(call.entry);
  if (!call.entry.result) call.held = state_.held_calls.hold(tag_of(call.entry));
  const std::scoped_lock lock(mutex_);
  calls_.push_back(std::move(call));
  report_count();
  changed_.notify_all();
  return id;
}

void SealingCalls::report_count() const {
  state_.lotus.set_unanswered_calls(actor_, calls_.size());
}

void SealingCalls::close(Clock::time_point end) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, end, [&] {
    return std::ranges::none_of(
        calls_, [&](const Call& call) { return call.is_busy || is_due(call, Duty::returning); });
  });
  if (miner_) miner_->hang_up();
  if (calls_.empty()) return;
  state_.log.warn(
      fmt::format("miner {} still waits for {} sealing call(s), which are answered "
                  "when the daemon is started again",
                  actor_, calls_.size()));
}

bool SealingCalls::is_due(const Call& call, Duty duty) const {
  if (call.is_busy) return false;
  if (call.is_cancelled()) return true;  // Any free thread may give it its result.
  if (Clock::now() < call.next_try) return false;
  if (duty == Duty::returning) return call.entry.result && miner_;
  return !call.entry.result && being_proved_ < most_being_proved_ && !shared_.is_draining;
}

void SealingCalls::start_thread(Duty duty) {
  threads_.emplace_back([this, duty](const std::stop_token& stop) { work(duty, stop); });
}

void SealingCalls::work(Duty duty, const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    auto call = calls_.end();
    const auto finds_one = [&] {
      call = std::ranges::find_if(calls_, [&](const Call& other) { return is_due(other, duty); });
      return call != calls_.end();
    };
    if (!changed_.wait_for(lock, stop, kPollPeriod, finds_one)) continue;

    call->is_busy = true;
    const std::shared_ptr<const Miner> miner = miner_;
    if (duty == Duty::proving) ++being_proved_;
    lock.unlock();
    bool is_returned = false;
    if (call->is_cancelled()) {
      finish(*call, cancelled());
    } else if (duty == Duty::proving) {
      try_proving(*call);
    } else {
      is_returned = try_returning(*call, *miner);
    }
    lock.lock();
    if (duty == Duty::proving) --being_proved_;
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

  const Ticket ticket = submit_in_turn(call, *size);
  // The operator may have cancelled the call just as it was becoming a job.
  while (ticket.outcome.wait_for(kPollPeriod) != std::future_status::ready) {
    if (call.is_cancelled()) state_.engine.cancel_for_operator(ticket.id);
  }
  const Outcome& outcome = ticket.outcome.get();
  if (outcome.status == Outcome::Status::completed) return {.proof = outcome.proof};
  if (outcome.is_cancelled_by_operator) return cancelled();
  throw outcome.error.value_or(Error(Cause::host, "it was cancelled"));
}

// While the queue is full, the call keeps its turn, so the room that comes free goes to it and not
// to whichever miner has the most calls. It gives way after a minute, in case a smaller one fits.
Ticket SealingCalls::submit_in_turn(const Call& call, uint64_t input_size) {
  const std::scoped_lock place(place_at_entrance_);
  const std::scoped_lock turn(shared_.queue_entrance);
  const Clock::time_point end = Clock::now() + 1min;
  constexpr Clock::duration kFirstPause = 50ms;
  for (Clock::duration pause = kFirstPause;; pause = std::min<Clock::duration>(2 * pause, 2s)) {
    if (shared_.is_draining) throw Error(Cause::host, "the daemon is shutting down");
    if (call.is_cancelled()) throw Error(Cause::host, "it was cancelled");
    try {
      return submit(call, input_size);
    } catch (const Error& error) {
      if (error.cause() != Cause::overloaded || Clock::now() >= end) throw;
      if (pause == kFirstPause) {
        state_.log.warn(fmt::format("{} is tried again in a moment, and the miner is not told: {}",
                                    label_of(call.entry), error.what()));
      }
    }
    std::this_thread::sleep_for(pause);
  }
}

Ticket SealingCalls::submit(const Call& call, uint64_t input_size) {
  const JournalEntry& entry = call.entry;
  const JobTag tag = tag_of(entry);
  Submission submission{.label = tag.label, .origin = tag.origin, .was_accepted = true};
  try {
    submission.memory = state_.engine.reserve_request(entry.kind, input_size * kMemoryPerInputByte);
    submission.request = call.unsaved_params.empty()
                             ? read_sealing_call(entry.kind, journal_.input(entry.uuid))
                             : read_sealing_call(entry.kind, call.unsaved_params);
  } catch (const Error& error) {
    if (error.cause() != Cause::overloaded) state_.report_refusal(tag, error);
    throw;
  }
  return state_.engine.submit(std::move(submission));
}

void SealingCalls::handle_fault(Call& call, const Error& error) {
  if (call.is_cancelled()) return finish(call, cancelled());
  const bool may_pass = error.cause() != Cause::bad_input && error.cause() != Cause::unsupported;
  if (may_pass && shared_.is_draining) return;
  if (!call.first_fault) call.first_fault = Clock::now();
  if (!may_pass || Clock::now() - *call.first_fault >= give_up_after_.load()) {
    finish(call, {.message = describe_failure(error)});
    return;
  }
  call.pause = std::clamp<Clock::duration>(2 * call.pause, 1s, 60s);
  call.next_try = Clock::now() + call.pause;
  state_.log.warn(fmt::format("{} is tried again in {:g} s, and the miner is not told: {}",
                              label_of(call.entry), to_seconds(call.pause), error.what()));
}

void SealingCalls::finish(Call& call, CallResult result) {
  call.held = nullptr;
  if (result.proof.empty())
    state_.log.error(
        fmt::format("{} is returned as failed: {}", label_of(call.entry), result.message));
  write_journal(call, "its result is held only in memory",
                [&] { journal_.set_result(call.entry.uuid, result); });
  call.entry.result = std::move(result);
  call.unsaved_params = {};
  call.unsaved_text = {};
  call.pause = {};
  call.next_try = {};
}

bool SealingCalls::try_returning(Call& call, const Miner& miner) {
  const auto& [proof, code, message] = *call.entry.result;
  try {
    // A miner takes a result that it never asked for, and its owner would then wait for ever.
    if (actor_ != JournalEntry::kUnknownOwner && MinerIdentity::id_of(miner) != actor_)
      throw Error(Cause::host, "another miner is at {} now", miner.address());
    miner.call(by_kind(call.entry.kind, {"ReturnSealCommit2", "ReturnProveReplicaUpdate2", "", ""}),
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
