#include "frontends/grpc/intake.h"

#include <grpcpp/resource_quota.h>

#include <condition_variable>

#include "api/request_message.h"
#include "engine/settings.h"
#include "frontends/grpc/call_failure.h"

namespace grotto {
namespace {

// What a caller may send of a request that is not being read.
constexpr int kUnreadWindow = 64 * kKiB;

// A smaller request leaves too little in shared buffers for its turn to be held.
constexpr size_t kLargeRequest = 4 * kMiB;

// A connection with a request under way must bring this much in each period.
constexpr uint64_t kLeastProgress = 640 * kKiB;
constexpr auto kPeriod = std::chrono::seconds(10);
constexpr auto kTimeWithoutMeter = std::chrono::seconds(60);

}  // namespace

Intake::Intake(uint64_t quota, const TrafficMeter& meter)
    : quota_(quota), meter_(meter), watcher_([this](const std::stop_token& stop) { watch(stop); }) {
  if (quota == 0) throw std::logic_error("the budget sets nothing aside for arriving requests");
}

void Intake::configure(grpc::ServerBuilder& builder) const {
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(quota_));
  builder.SetMaxReceiveMessageSize(kMaxMessageSize);
  // gRPC's probing of the link would widen the window of every waiting call to megabytes.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, kUnreadWindow);
  // Refuse compressed messages, because their size in memory is unknown until they are inflated.
  for (const auto algorithm : {GRPC_COMPRESS_DEFLATE, GRPC_COMPRESS_GZIP})
    builder.SetCompressionAlgorithmSupportStatus(algorithm, false);
}

void Intake::read_now(Call::Pointer call) {
  const std::scoped_lock lock(mutex_);
  begin_reading(std::move(call), /*has_turn=*/false);
}

void Intake::read_in_turn(Call::Pointer call) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(call));
  give_turns();
}

void Intake::remove(const Call& call) {
  const std::scoped_lock lock(mutex_);
  const auto reading =
      std::ranges::find(readings_, &call, [](const Reading& other) { return other.call.get(); });
  if (reading == readings_.end()) return;
  if (reading->has_turn && call.request_size() >= kLargeRequest)
    held_turns_.push_back({call.peer()});
  readings_.erase(reading);
  give_turns();
}

void Intake::begin_reading(Call::Pointer call, bool has_turn) {
  const uint64_t traffic = meter_.bytes_from(call->peer());
  readings_.push_back({std::move(call), has_turn, traffic});
  readings_.back().call->read();
}

// Turns go alternately to the newest call, which may be a PoSt that came after a burst of sealing,
// and to the oldest, so that no call waits for ever.
void Intake::give_turns() {
  held_turns_.remove_if([&](const HeldTurn& turn) { return is_free(turn); });
  const auto turns =
      static_cast<ptrdiff_t>(quota_ / EngineSettings::kLargestUpload - held_turns_.size());
  while (!waiting_.empty() && std::ranges::count_if(readings_, &Reading::has_turn) < turns) {
    const auto next = is_oldest_next_ ? waiting_.begin() : std::prev(waiting_.end());
    is_oldest_next_ = !is_oldest_next_;
    begin_reading(std::move(*next), /*has_turn=*/true);
    waiting_.erase(next);
  }
}

// The time limit keeps one stalled upload from holding the turns of all that ended beside it.
bool Intake::is_free(const HeldTurn& turn) const {
  return Clock::now() - turn.since > kPeriod ||
         std::ranges::none_of(readings_, [&](const Reading& reading) {
           return reading.has_turn && reading.began < turn.since &&
                  reading.call->peer() == turn.peer;
         });
}

void Intake::end_if_stalled(Reading& reading) const {
  const uint64_t traffic = meter_.bytes_from(reading.call->peer());
  if (traffic - reading.traffic >= kLeastProgress) {
    reading.traffic = traffic;
    reading.last_progress = Clock::now();
  } else if (Clock::now() - reading.last_progress > (traffic > 0 ? kPeriod : kTimeWithoutMeter)) {
    reading.call->fail(status_of(Error(Cause::host, "the request was arriving too slowly")));
  }
}

void Intake::watch(const std::stop_token& stop) {
  std::condition_variable_any sleeper;
  std::unique_lock lock(mutex_);
  while (!sleeper.wait_for(lock, stop, std::chrono::milliseconds(100),
                           [&] { return stop.stop_requested(); })) {
    for (Reading& reading : readings_) {
      if (!reading.call->has_request()) end_if_stalled(reading);
    }
    std::erase_if(waiting_, std::mem_fn(&Call::has_ended));
    readings_.remove_if([](const Reading& reading) {
      return reading.call->has_ended() && !reading.call->has_request();
    });
    give_turns();
  }
}

}  // namespace grotto
