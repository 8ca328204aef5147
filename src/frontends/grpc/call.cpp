#include "frontends/grpc/call.h"

#include <utility>

namespace grotto {

Call::Pointer Call::start(const grpc::CallbackServerContext& context, Handler on_request) {
  auto call = std::make_shared<Call>(context, std::move(on_request));
  call->self_ = call;
  return call;
}

bool Call::has_request() const {
  const std::scoped_lock lock(mutex_);
  return has_request_;
}

bool Call::has_ended() const {
  const std::scoped_lock lock(mutex_);
  return has_ended_;
}

void Call::read() {
  const std::scoped_lock lock(mutex_);
  if (!has_ended_) StartRead(&request_);
}

size_t Call::request_size() const {
  const std::scoped_lock lock(mutex_);
  return request_size_;
}

grpc::ByteBuffer Call::take_request() {
  grpc::ByteBuffer bytes;
  bytes.Swap(&request_);
  return bytes;
}

void Call::reply(const google::protobuf::Message& message) {
  const grpc::Slice bytes(message.SerializeAsString());
  const std::scoped_lock lock(mutex_);
  if (std::exchange(has_ended_, true)) return;
  StartWriteAndFinish(&outgoing_.emplace_back(&bytes, 1), {}, grpc::Status::OK);
}

void Call::send(const google::protobuf::Message& message) {
  const grpc::Slice bytes(message.SerializeAsString());
  const std::scoped_lock lock(mutex_);
  if (has_ended_) return;
  outgoing_.emplace_back(&bytes, 1);
  if (outgoing_.size() == 1) StartWrite(&outgoing_.front());
}

void Call::reply_after(std::chrono::milliseconds wait,
                       std::shared_ptr<const google::protobuf::Message> message) {
  const std::scoped_lock lock(mutex_);
  if (has_ended_) return;
  alarm_ = std::make_unique<grpc::Alarm>();
  alarm_->Set(std::chrono::system_clock::now() + wait,
              [weak = std::weak_ptr(self_), message = std::move(message)](bool has_rung) {
                if (const Pointer call = weak.lock(); call && has_rung) call->reply(*message);
              });
}

void Call::fail(const grpc::Status& status) {
  const std::scoped_lock lock(mutex_);
  if (!std::exchange(has_ended_, true)) Finish(status);
}

void Call::on_hang_up(std::function<void()> react) {
  std::unique_lock lock(mutex_);
  if (!has_hung_up_) return on_hang_up_.swap(react);
  lock.unlock();
  react();
}

void Call::OnReadDone(bool is_whole) {
  if (!is_whole) return fail({grpc::StatusCode::INTERNAL, "the request was cut short"});
  std::unique_lock lock(mutex_);
  if (has_ended_) return;
  has_request_ = true;
  request_size_ = request_.Length();
  lock.unlock();
  on_request_(self_);
}

void Call::OnWriteDone(bool is_sent) {
  if (!is_sent) return fail(grpc::Status::CANCELLED);
  const std::scoped_lock lock(mutex_);
  outgoing_.pop_front();
  if (!outgoing_.empty() && !has_ended_) StartWrite(&outgoing_.front());
}

void Call::OnCancel() {
  std::unique_lock lock(mutex_);
  has_hung_up_ = true;
  const std::function<void()> react = std::move(on_hang_up_);
  lock.unlock();
  if (react) react();
  fail(grpc::Status::CANCELLED);
}

void Call::OnDone() {
  alarm_.reset();
  const Pointer last = std::move(self_);
}

}  // namespace grotto
