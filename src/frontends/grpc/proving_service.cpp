#include "frontends/grpc/proving_service.h"

#include "api/request_message.h"
#include "base/uuid.h"
#include "frontends/grpc/call_failure.h"
#include "frontends/grpc/status_message.h"
#include "service/outcome_message.h"

namespace grotto {
namespace {

namespace api = cuzk::v1;

// About 35 years. A longer wait would overflow the clock.
constexpr uint64_t kLongestTimeoutMs = uint64_t{1} << 40;

template <class Message>
Message parse_small(const grpc::ByteBuffer* received) {
  if (received == nullptr || !received->Valid()) throw ProtocolFailure::malformed();
  grpc::ByteBuffer bytes = *received;
  Message message;
  if (!grpc::SerializationTraits<Message>::Deserialize(&bytes, &message).ok())
    throw ProtocolFailure::malformed();
  return message;
}

// The whole request, for a handler that need not keep its memory reserved.
template <class Message>
Message claim_from(UploadStore& uploads, Message received) {
  uploads.claim(received);
  return received;
}

Priority priority_of(const api::SubmitProofRequest& message, ProofKind kind) {
  const int number = message.priority();
  if (number == api::PRIORITY_UNSPECIFIED) return policy_of(kind).default_priority;
  return api::Priority_IsValid(number) ? static_cast<Priority>(number - api::LOW)
                                       : Priority::normal;
}

bool is_on_every_device(const CircuitId& id, const EngineStatus& status) {
  const auto is_loaded = [&](const auto& key) { return key.circuit == id && key.is_ready; };
  return std::cmp_equal(std::ranges::count_if(status.keys, is_loaded), status.devices.size());
}

}  // namespace

JobRegistry::Entry ProvingService::submit(api::SubmitProofRequest& message,
                                          UploadStore::Claimed claimed,
                                          const WaitingCall::Pointer& prover) {
  if (message.request_id().size() > kLongestRequestId)
    throw bad_input("request_id is longer than {} bytes", kLongestRequestId);
  const std::string id = message.request_id().empty() ? make_uuid() : message.request_id();
  const auto audience = std::make_shared<Audience>();

  Submission submission{.request = take_request(message), .label = id};
  const ProofKind kind = submission.request.kind;
  submission.priority = priority_of(message, kind);
  // If the message's first bytes did not give its true kind, the engine reserves afresh.
  if (policy_of(claimed.counted_as).lane == policy_of(kind).lane)
    submission.memory = std::move(claimed.memory);
  claimed = {};
  submission.on_answer = [id, audience, prover](const Outcome& outcome) {
    api::ProveResponse response;
    *response.mutable_result() = outcome_message(id, outcome);
    if (prover) prover->reply(response);
    audience->reply(response.result());
  };
  try {
    JobRegistry::Entry job{id, state_.engine.submit(std::move(submission)), audience};
    registry_.add(job);
    return job;
  } catch (const Error& error) {
    state_.report_refusal({.label = id, .kind = kind}, error);
    throw;
  }
}

// A caller whose deadline passes hangs up, a moment before the deadline passes here.
void ProvingService::cancel_on_hang_up(WaitingCall& call, const CallbackContext& context,
                                       JobId job) {
  call.on_hang_up([&engine = state_.engine, job, deadline = context.deadline()] {
    const bool is_late = std::chrono::system_clock::now() + std::chrono::seconds(1) >= deadline;
    engine.cancel(job, is_late ? Cancellation::by_deadline : Cancellation::by_caller);
  });
}

grpc::ServerUnaryReactor* ProvingService::Prove(CallbackContext* context,
                                                const grpc::ByteBuffer* bytes,
                                                grpc::ByteBuffer* response) {
  return WaitingCall::start(response, [&](const WaitingCall::Pointer& call) {
    auto request = parse_small<api::ProveRequest>(bytes);
    UploadStore::Claimed claimed = uploads_.claim(request);
    if (!request.has_submit()) throw bad_input("the request has no `submit`");
    cancel_on_hang_up(*call, *context,
                      submit(*request.mutable_submit(), std::move(claimed), call).ticket.id);
  });
}

grpc::ServerUnaryReactor* ProvingService::AwaitProof(CallbackContext* /*context*/,
                                                     const grpc::ByteBuffer* bytes,
                                                     grpc::ByteBuffer* response) {
  return WaitingCall::start(response, [&](const WaitingCall::Pointer& call) {
    const auto request = claim_from(uploads_, parse_small<api::AwaitProofRequest>(bytes));
    const std::vector<JobRegistry::Entry> jobs = registry_.find(request.job_id());
    if (jobs.empty()) {
      return call->fail({grpc::StatusCode::NOT_FOUND,
                         fmt::format("no job has the id {}, or its result has expired",
                                     quote(request.job_id()))});
    }
    // Joining the audience before looking leaves no moment at which the answer could be missed.
    const JobRegistry::Entry& job = jobs.back();
    job.audience->add(call);
    if (job.is_answered()) return call->reply(outcome_message(job.id, job.ticket.outcome.get()));
    if (request.timeout_ms() == 0) return;

    const auto timed_out = std::make_shared<api::AwaitProofResponse>();
    timed_out->set_job_id(job.id);
    timed_out->set_status(api::AwaitProofResponse::TIMEOUT);
    call->reply_after(std::chrono::milliseconds(std::min(request.timeout_ms(), kLongestTimeoutMs)),
                      timed_out);
  });
}

grpc::ServerUnaryReactor* ProvingService::PreloadSRS(CallbackContext* context,
                                                     const grpc::ByteBuffer* bytes,
                                                     grpc::ByteBuffer* response) {
  return WaitingCall::start(response, [&](const WaitingCall::Pointer& call) {
    const auto request = claim_from(uploads_, parse_small<api::PreloadSrsRequest>(bytes));
    const CircuitId id = CircuitId::parse(request.circuit_id());
    if (is_on_every_device(id, state_.engine.status())) {
      api::PreloadSrsResponse loaded;
      loaded.set_already_loaded(true);
      return call->reply(loaded);
    }
    const Ticket ticket = state_.engine.preload(id, [call](const Outcome& outcome) {
      if (outcome.error) return call->fail(status_of(*outcome.error));
      api::PreloadSrsResponse loaded;
      loaded.set_load_time_ms(to_milliseconds(outcome.timings.total));
      call->reply(loaded);
    });
    cancel_on_hang_up(*call, *context, ticket.id);
  });
}

grpc::Status ProvingService::SubmitProof(Context* /*context*/,
                                         const api::SubmitProofRequest* received,
                                         api::SubmitProofResponse* response) {
  return guarded([&] {
    api::SubmitProofRequest request = *received;
    UploadStore::Claimed claimed = uploads_.claim(request);
    const JobRegistry::Entry job = submit(request, std::move(claimed), nullptr);
    response->set_job_id(job.id);
    response->set_queue_position(job.ticket.jobs_ahead);
  });
}

grpc::Status ProvingService::CancelProof(Context* /*context*/,
                                         const api::CancelProofRequest* received,
                                         api::CancelProofResponse* response) {
  return guarded([&] {
    // The youngest job goes first, since cancelling an older one would start the next.
    const auto jobs = registry_.find(claim_from(uploads_, *received).job_id());
    for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
      if (state_.engine.cancel(job->ticket.id)) response->set_was_running(true);
    }
  });
}

grpc::Status ProvingService::GetStatus(Context* /*context*/, const api::GetStatusRequest* received,
                                       api::GetStatusResponse* response) {
  return guarded([&] {
    claim_from(uploads_, *received);
    *response = status_message(state_);
  });
}

grpc::Status ProvingService::GetMetrics(Context* /*context*/,
                                        const api::GetMetricsRequest* received,
                                        api::GetMetricsResponse* response) {
  return guarded([&] {
    claim_from(uploads_, *received);
    response->set_prometheus_text(state_.metrics.render(state_.snapshot()));
  });
}

grpc::Status ProvingService::EvictSRS(Context* /*context*/, const api::EvictSrsRequest* received,
                                      api::EvictSrsResponse* response) {
  return guarded([&] {
    const CircuitId id = CircuitId::parse(claim_from(uploads_, *received).circuit_id());
    response->set_freed_bytes(state_.engine.evict(id));
    response->set_was_loaded(response->freed_bytes() > 0);
  });
}

}  // namespace grotto
