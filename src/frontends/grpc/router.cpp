#include "frontends/grpc/router.h"

#include <grpcpp/support/proto_buffer_reader.h>

#include "api/proving.pb.h"
#include "frontends/grpc/call_failure.h"
#include "frontends/grpc/caller_name.h"
#include "frontends/grpc/request_limits.h"

namespace grotto {
namespace {

// A message this short is not counted against the budget, so a full queue fails no status call.
constexpr size_t kLongestUncounted = 4 * kKiB;

bool is_over_tls(const grpc::CallbackServerContext& context) {
  const auto security = context.auth_context();
  return security && std::ranges::count(security->FindPropertyValues("transport_security_type"),
                                        grpc::string_ref("ssl")) > 0;
}

// A connection is checked when it is made, but it may be older than the allow-list.
std::optional<std::string> refusal_of(const grpc::CallbackServerContext& context,
                                      const Gate& gate) {
  const std::string peer = context.peer();
  const bool is_guarded = peer.starts_with("ipv") && !is_over_tls(context);
  return is_guarded ? gate.refusal_of(caller_name(peer)) : std::nullopt;
}

bool asks_for_proof(const google::protobuf::Message& request) {
  return request.GetDescriptor() == cuzk::v1::ProveRequest::descriptor() ||
         request.GetDescriptor() == cuzk::v1::SubmitProofRequest::descriptor();
}

void report_refusal(ProverState& state, const RequestLabel& label, const Call& call,
                    const Error& error) {
  const std::string caller = caller_name(call.peer());
  if (!label.kind) return state.report_refusal_without_kind(label.id, caller, error);
  state.report_refusal({0, label.id, *label.kind, {caller}}, error);
}

}  // namespace

void parse_message(grpc::ByteBuffer& bytes, google::protobuf::Message& message) {
  grpc::ProtoBufferReader reader(&bytes);
  if (!message.ParseFromZeroCopyStream(&reader)) throw ProtocolFailure::malformed();
}

grpc::ServerGenericBidiReactor* Router::CreateReactor(grpc::GenericCallbackServerContext* context) {
  if (Reflection::serves(context->method())) return reflection_.start_call(context->method());
  const auto found = methods_.find(context->method());
  if (found == methods_.end()) return CallbackGenericService::CreateReactor(context);
  const Method& method = found->second;
  const Call::Pointer call =
      Call::start(*context, std::bind_front(&Router::start_handler, this, std::cref(method)));
  if (const auto refusal = refusal_of(*context, state_.grpc_gate)) {
    call->fail({grpc::StatusCode::PERMISSION_DENIED, *refusal});
  } else if (method.route == Route::upload) {
    intake_.read_in_turn(call);
  } else if (method.route == Route::probe && is_over_tls(*context)) {
    start_handler(method, call);
  } else {
    intake_.read_now(call);
  }
  return call.get();
}

void Router::start_handler(const Method& method, const Call::Pointer& call) {
  const auto conclude = [this, call](const grpc::Status& status) {
    call->take_request();
    intake_.remove(*call);
    if (!status.ok()) call->fail(status);
  };
  const auto run = [=, &method] { conclude(guarded([&] { method.serve(call); })); };
  const grpc::Status status = guarded([&] {
    const std::scoped_lock lock(handlers_mutex_);
    handlers_.remove_if([](const std::future<void>& handler) {
      return handler.wait_for(Clock::duration()) == std::future_status::ready;
    });
    handlers_.push_back(std::async(std::launch::async, run));
  });
  if (!status.ok()) conclude(status);  // No thread could be had.
}

Reservation Router::receive(Call& call, google::protobuf::Message& request) {
  grpc::ByteBuffer bytes = call.take_request();
  const size_t size = bytes.Length();
  RequestLabel label;
  Reservation memory;
  std::unique_lock<std::mutex> lock;
  try {
    check_limits(bytes, *request.GetDescriptor(), label);
    if (size > kLongestUncounted) {
      const ProofKind kind = label.kind.value_or(ProofKind::porep);
      memory = state_.engine.reserve_request(kind, size);
      lock = std::unique_lock(parse_mutexes_[policy_of(kind).lane]);
    }
    parse_message(bytes, request);
  } catch (const Error& error) {
    if (asks_for_proof(request)) report_refusal(state_, label, call, error);
    throw;
  } catch (const ProtocolFailure& failure) {
    if (asks_for_proof(request))
      report_refusal(state_, label, call, bad_input("{}", failure.what()));
    throw;
  }
  return memory;
}

}  // namespace grotto
