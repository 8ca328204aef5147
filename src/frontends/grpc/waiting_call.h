#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/alarm.h>
#include <grpcpp/support/server_callback.h>

#include <atomic>
#include <memory>

namespace grotto {

// A call that waits for its reply without a thread. Any thread may reply, and only the first reply
// counts, so whoever holds the call need not know whether it has ended.
class WaitingCall final : public grpc::ServerUnaryReactor {
 public:
  using Pointer = std::shared_ptr<WaitingCall>;

  // Runs `begin`, which arranges for the reply. If that throws, the call fails.
  static grpc::ServerUnaryReactor* start(grpc::ByteBuffer* response,
                                         const std::function<void(const Pointer&)>& begin);

  explicit WaitingCall(grpc::ByteBuffer* response) : response_(response) {}

  void reply(const google::protobuf::Message& message);
  void fail(const grpc::Status& status);

  // Only `begin` may call these two.
  void on_hang_up(std::function<void()> react) { on_hang_up_ = std::move(react); }
  void reply_after(std::chrono::milliseconds wait,
                   std::shared_ptr<const google::protobuf::Message> message);

 private:
  void OnCancel() override;
  void OnDone() override;

  grpc::ByteBuffer* response_;
  Pointer self_;  // Keeps the call alive for as long as gRPC uses it.
  std::atomic<bool> has_replied_ = false;
  std::function<void()> on_hang_up_;
  std::unique_ptr<grpc::Alarm> alarm_;
};

}  // namespace grotto
