#include "frontends/grpc/waiting_call.h"

#include "frontends/grpc/call_failure.h"

namespace grotto {

grpc::ServerUnaryReactor* WaitingCall::start(grpc::ByteBuffer* response,
                                             const std::function<void(const Pointer&)>& begin) {
  const auto call = std::make_shared<WaitingCall>(response);
  call->self_ = call;
  const grpc::Status status = guarded([&] { begin(call); });
  if (!status.ok()) call->fail(status);
  return call.get();
}

void WaitingCall::reply(const google::protobuf::Message& message) {
  if (has_replied_.exchange(true)) return;
  const grpc::Slice bytes(message.SerializeAsString());
  *response_ = grpc::ByteBuffer(&bytes, 1);
  Finish(grpc::Status::OK);
}

void WaitingCall::fail(const grpc::Status& status) {
  if (!has_replied_.exchange(true)) Finish(status);
}

void WaitingCall::reply_after(std::chrono::milliseconds wait,
                              std::shared_ptr<const google::protobuf::Message> message) {
  alarm_ = std::make_unique<grpc::Alarm>();
  alarm_->Set(std::chrono::system_clock::now() + wait,
              [weak = std::weak_ptr(self_), message = std::move(message)](bool has_rung) {
                if (const Pointer call = weak.lock(); call && has_rung) call->reply(*message);
              });
}

void WaitingCall::OnCancel() {
  if (on_hang_up_) on_hang_up_();
  fail(grpc::Status::CANCELLED);
}

void WaitingCall::OnDone() {
  alarm_.reset();
  const Pointer last = std::move(self_);
}

}  // namespace grotto
