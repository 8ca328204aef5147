#pragma once

#include <grpcpp/resource_quota.h>
#include <grpcpp/server_builder.h>

#include <list>
#include <thread>

#include "engine/engine.h"
#include "frontends/grpc/call.h"
#include "frontends/grpc/traffic_meter.h"

namespace grotto {

// Decides when each call's request is read, and ends those that stall. All that is arriving lies
// in gRPC's memory quota. If that overflows, gRPC cancels calls of its own choosing, so uploads
// take turns, and the quota grows with the turns that the host budget pays for.
class Intake {
 public:
  Intake(Engine& engine, const TrafficMeter& meter);

  void configure(grpc::ServerBuilder& builder) const;

  void read_now(Call::Pointer call);
  void read_in_turn(Call::Pointer call);

  // Trades what the call's turn has reserved for room in its own kind's queue. Throws if there is
  // none.
  Reservation move_to_queue(const Call& call, ProofKind kind, uint64_t bytes);

  void remove(const Call& call);  // For a call whose request has left gRPC's memory.

 private:
  enum class Turn : uint8_t { needless, free, paid };

  struct Reading {
    Call::Pointer call;
    Turn turn;
    Reservation payment;
    uint64_t traffic = 0;  // The meter's count, as of the last progress.
    Clock::time_point last_progress = Clock::now();
  };

  void begin_reading(Call::Pointer call, Turn turn, Reservation payment);
  void give_turns();
  void end_if_stalled(Reading& reading) const;
  void watch(const std::stop_token& stop);

  Engine& engine_;
  const TrafficMeter& meter_;
  grpc::ResourceQuota quota_;

  std::mutex mutex_;
  std::vector<Call::Pointer> waiting_;
  std::list<Reading> readings_;
  std::jthread watcher_;
};

}  // namespace grotto
