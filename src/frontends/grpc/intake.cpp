#include "frontends/grpc/intake.h"

#include <condition_variable>

#include "api/request_message.h"
#include "frontends/grpc/call_failure.h"

namespace grotto {
namespace {

// The largest real request, a full WindowPoSt partition, fits in one turn.
constexpr uint64_t kTurnSize = 64 * kMiB;

// These turns take nothing from the budget, so that a PoSt is read while sealing's queue is full.
constexpr int kFreeTurns = 5;

// The extra turn is for the connections' buffers and the calls that wait.
constexpr uint64_t kLeastQuota = (kFreeTurns + 1) * kTurnSize;
static_assert(kLeastQuota > kMaxMessageSize);

// Turns leave this much of sealing's share, for the requests that come in on the free ones.
constexpr uint64_t kLeftForRequests = 2 * kTurnSize;

// What a caller may send of a request that is not being read.
constexpr int kUnreadWindow = 64 * kKiB;

// A connection with a request under way must bring this much in each period.
constexpr uint64_t kLeastProgress = 640 * kKiB;
constexpr auto kPeriod = std::chrono::seconds(10);
constexpr auto kTimeWithoutMeter = std::chrono::seconds(60);

// A request's kind is unknown until it has been read, so sealing's share pays for every turn.
std::optional<Reservation> pay_for_turn(Engine& engine) {
  try {
    Reservation payment = engine.reserve_request(ProofKind::porep, kTurnSize + kLeftForRequests);
    payment.shrink_to(kTurnSize);
    return payment;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

Intake::Intake(Engine& engine, const TrafficMeter& meter) : engine_(engine), meter_(meter) {
  quota_.Resize(kLeastQuota);
  watcher_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
}

void Intake::configure(grpc::ServerBuilder& builder) const {
  builder.SetResourceQuota(quota_);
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
  begin_reading(std::move(call), Turn::needless, {});
}

void Intake::read_in_turn(Call::Pointer call) {
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(call));
  give_turns();
}

Reservation Intake::move_to_queue(const Call& call, ProofKind kind, uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  for (Reading& reading : readings_) {
    if (reading.call.get() == &call) reading.payment = {};
  }
  return engine_.reserve_request(kind, bytes);
}

void Intake::remove(const Call& call) {
  const std::scoped_lock lock(mutex_);
  readings_.remove_if([&](const Reading& reading) { return reading.call.get() == &call; });
  give_turns();
}

void Intake::begin_reading(Call::Pointer call, Turn turn, Reservation payment) {
  const uint64_t traffic = meter_.bytes_from(call->peer());
  readings_.push_back({std::move(call), turn, std::move(payment), traffic});
  readings_.back().call->read();
}

// The newest call goes first, so a PoSt that comes after a burst of sealing gets the next turn.
void Intake::give_turns() {
  const auto count = [&](Turn turn) { return std::ranges::count(readings_, turn, &Reading::turn); };
  for (; !waiting_.empty(); waiting_.pop_back()) {
    if (std::optional<Reservation> payment = pay_for_turn(engine_)) {
      begin_reading(waiting_.back(), Turn::paid, std::move(*payment));
    } else if (count(Turn::free) < kFreeTurns) {
      begin_reading(waiting_.back(), Turn::free, {});
    } else {
      break;
    }
  }
  quota_.Resize(kLeastQuota + count(Turn::paid) * kTurnSize);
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
