#pragma once

#include <poll.h>

#include "frontends/grpc/channel.h"
#include "frontends/grpc/upload_filter.h"

namespace grotto {

// Gives gRPC a connected socket, which it then owns.
using HandOver = std::function<void(int socket)>;

// Moves bytes between one caller and gRPC, through an UploadFilter.
class RelayedConnection {
 public:
  RelayedConnection(Channel caller, HandOver hand_over, Engine& engine, UploadStore& store)
      : caller_(std::move(caller)), hand_over_(std::move(hand_over)), filter_(engine, store) {}

  // What to wait for, on the caller's socket and on gRPC's.
  std::array<pollfd, 2> awaited();

  // Does what can be done without waiting. `events` is `awaited`, as poll has filled it in.
  void advance(std::span<const pollfd, 2> events, std::span<char> buffer);

  bool is_over() const { return is_over_; }
  bool has_reached_grpc() const { return grpc_.has_value(); }
  const Channel& caller() const { return caller_; }

 private:
  bool may_read_caller();
  bool may_read_grpc();
  void read_caller(std::span<char> buffer);
  void connect_to_grpc();

  Channel caller_;
  HandOver hand_over_;
  std::optional<Channel> grpc_;  // Made when the caller has said something, after any handshake.
  UploadFilter filter_;
  Clock::time_point opened_ = Clock::now();
  bool is_over_ = false;
};

}  // namespace grotto
