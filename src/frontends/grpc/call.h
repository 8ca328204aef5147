#pragma once

#include <google/protobuf/message.h>
#include <grpcpp/alarm.h>
#include <grpcpp/generic/async_generic_service.h>

#include <list>
#include <memory>
#include <mutex>

namespace grotto {

// One call with one request. It holds no thread while it waits. Any thread may use
// it, and only the first reply counts, so its holders need not know whether it has ended.
//
// gRPC sees it as a stream, because gRPC reads a unary call's request before any handler runs.
class Call final : public grpc::ServerGenericBidiReactor {
 public:
  using Pointer = std::shared_ptr<Call>;
  using Handler = std::function<void(const Pointer&)>;

  // `on_request` runs on a thread of gRPC's, once `read` has brought the whole request.
  static Pointer start(const grpc::CallbackServerContext& context, Handler on_request);

  Call(const grpc::CallbackServerContext& context, Handler on_request)
      : peer_(context.peer()), deadline_(context.deadline()), on_request_(std::move(on_request)) {}

  const std::string& peer() const { return peer_; }
  std::chrono::system_clock::time_point deadline() const { return deadline_; }
  bool has_request() const;
  size_t request_size() const;  // Zero until it is whole.
  bool has_ended() const;

  void read();  // Until then, flow control holds the sender back.
  grpc::ByteBuffer take_request();

  void reply(const google::protobuf::Message& message);
  void reply_after(std::chrono::milliseconds wait,
                   std::shared_ptr<const google::protobuf::Message> message);
  void send(const google::protobuf::Message& message);  // For a method whose reply is a stream.
  void fail(const grpc::Status& status);

  void on_hang_up(std::function<void()> react);  // Runs it at once if the caller has left already.

 private:
  void OnReadDone(bool is_whole) override;
  void OnWriteDone(bool is_sent) override;
  void OnCancel() override;
  void OnDone() override;

  const std::string peer_;
  const std::chrono::system_clock::time_point deadline_;
  const Handler on_request_;
  Pointer self_;  // Keeps the call alive for as long as gRPC uses it.
  grpc::ByteBuffer request_;

  mutable std::mutex mutex_;
  std::list<grpc::ByteBuffer> outgoing_;  // gRPC is writing the first.
  bool has_request_ = false;
  size_t request_size_ = 0;
  bool has_ended_ = false;
  bool has_hung_up_ = false;
  std::function<void()> on_hang_up_;
  std::unique_ptr<grpc::Alarm> alarm_;
};

}  // namespace grotto
