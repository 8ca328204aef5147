#pragma once

#include <grpcpp/server_builder.h>

#include <list>
#include <thread>

#include "base/time.h"
#include "frontends/grpc/call.h"
#include "frontends/grpc/traffic_meter.h"

namespace grotto {

// Decides when each call's request is read, and ends those that stall. All that is arriving lies
// in gRPC's memory quota. If that overflows, gRPC cancels calls of its own choosing, so uploads
// take turns, each with room for the largest real request.
class Intake {
 public:
  Intake(uint64_t quota, const TrafficMeter& meter);

  void configure(grpc::ServerBuilder& builder) const;

  void read_now(Call::Pointer call);
  void read_in_turn(Call::Pointer call);

  void remove(const Call& call);  // For a call whose request has left gRPC's memory.

 private:
  struct Reading {
    Call::Pointer call;
    bool has_turn;
    uint64_t traffic = 0;  // The meter's count, as of the last progress.
    Clock::time_point began = Clock::now();
    Clock::time_point last_progress = began;
  };

  // gRPC reads a connection into buffers that its calls share. So a large request's memory is not
  // free, and its turn is held, until the uploads that arrived beside it have left too.
  struct HeldTurn {
    std::string peer;
    Clock::time_point since = Clock::now();
  };

  void begin_reading(Call::Pointer call, bool has_turn);
  void give_turns();
  bool is_free(const HeldTurn& turn) const;
  void end_if_stalled(Reading& reading) const;
  void watch(const std::stop_token& stop);

  const uint64_t quota_;
  const TrafficMeter& meter_;

  std::mutex mutex_;
  std::list<Call::Pointer> waiting_;
  bool is_oldest_next_ = false;
  std::list<Reading> readings_;
  std::list<HeldTurn> held_turns_;
  std::jthread watcher_;
};

}  // namespace grotto
