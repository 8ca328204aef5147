#include "frontends/grpc/proving_service.h"

#include "api/proving.grpc.pb.h"
#include "api/request_message.h"
#include "base/uuid.h"
#include "frontends/grpc/call_failure.h"
#include "frontends/grpc/caller_name.h"
#include "frontends/grpc/status_message.h"
#include "service/report/outcome_message.h"

namespace grotto {
namespace {

namespace api = cuzk::v1;

constexpr size_t kLongestRequestId = 1024;

// About 35 years. A longer wait would overflow the clock.
constexpr uint64_t kLongestTimeoutMs = uint64_t{1} << 40;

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

void ProvingService::add_routes(Router& router) {
  using enum Route;
  const std::string_view service = api::ProvingEngine::service_full_name();
  const auto to = [this](auto method) { return std::bind_front(method, this); };
  router.add<api::ProveRequest>(service, "Prove", upload, to(&ProvingService::prove));
  router.add<api::SubmitProofRequest>(service, "SubmitProof", upload, to(&ProvingService::submit));
  router.add<api::AwaitProofRequest>(service, "AwaitProof", small, to(&ProvingService::await));
  router.add<api::PreloadSrsRequest>(service, "PreloadSRS", small, to(&ProvingService::preload));
  router.add<api::CancelProofRequest>(service, "CancelProof", to(&ProvingService::cancel));
  router.add<api::EvictSrsRequest>(service, "EvictSRS", to(&ProvingService::evict));
  router.add<api::GetStatusRequest>(service, "GetStatus",
                                    [this](const auto&) { return status_message(state_); });
  router.add<api::GetMetricsRequest>(service, "GetMetrics", [this](const auto&) {
    api::GetMetricsResponse response;
    response.set_prometheus_text(state_.metrics.render(state_.snapshot()));
    return response;
  });
}

Request ProvingService::take_or_refuse(api::SubmitProofRequest& message,
                                       const std::string& caller) {
  try {
    return take_request(message);
  } catch (const Error& error) {
    state_.report_refusal_without_kind(message.request_id(), caller, error);
    throw;
  }
}

JobRegistry::Entry ProvingService::queue(api::SubmitProofRequest& message, Reservation& memory,
                                         const std::string& caller, const Call::Pointer& prover) {
  const std::string id = message.request_id().empty() ? make_uuid() : message.request_id();
  const auto audience = std::make_shared<Audience>();

  Submission submission{
      .request = take_or_refuse(message, caller), .label = id, .origin = {caller}};
  const ProofKind kind = submission.request.kind;
  const JobTag tag{0, id, kind, submission.full_origin()};
  submission.priority = priority_of(message, kind);
  submission.memory = std::move(memory);
  submission.on_answer = [id, audience, prover](const Outcome& outcome) {
    api::ProveResponse response;
    *response.mutable_result() = outcome_message(id, outcome);
    if (prover) prover->reply(response);
    for (const Call::Pointer& waiter : audience->take()) waiter->reply(response.result());
  };
  try {
    if (id.size() > kLongestRequestId)
      throw bad_input("request_id is longer than {} bytes", kLongestRequestId);
    JobRegistry::Entry job{id, state_.engine.submit(std::move(submission)), audience};
    registry_.add(job);
    return job;
  } catch (const Error& error) {
    state_.report_refusal(tag, error);
    throw;
  }
}

// A caller whose deadline passes hangs up, a moment before the deadline passes here.
void ProvingService::cancel_on_hang_up(Call& call, JobId job) {
  call.on_hang_up([&engine = state_.engine, job, deadline = call.deadline()] {
    const bool is_late = std::chrono::system_clock::now() + std::chrono::seconds(1) >= deadline;
    engine.cancel(job, is_late ? Cancellation::by_deadline : Cancellation::by_caller);
  });
}

void ProvingService::prove(api::ProveRequest& request, Reservation& memory,
                           const Call::Pointer& call) {
  const std::string caller = caller_name(call->peer());
  if (!request.has_submit()) {
    const Error error = bad_input("the request has no `submit`");
    state_.report_refusal_without_kind("", caller, error);
    return call->fail(status_of(error));
  }
  cancel_on_hang_up(*call, queue(*request.mutable_submit(), memory, caller, call).ticket.id);
}

void ProvingService::submit(api::SubmitProofRequest& request, Reservation& memory,
                            const Call::Pointer& call) {
  const JobRegistry::Entry job = queue(request, memory, caller_name(call->peer()), nullptr);
  api::SubmitProofResponse response;
  response.set_job_id(job.id);
  response.set_queue_position(job.ticket.jobs_ahead);
  call->reply(response);
}

void ProvingService::await(const api::AwaitProofRequest& request, Reservation& /*memory*/,
                           const Call::Pointer& call) {
  const std::vector<JobRegistry::Entry> jobs = registry_.find(request.job_id());
  if (jobs.empty()) {
    return call->fail(
        {grpc::StatusCode::NOT_FOUND,
         fmt::format("no job has the id {}, or its result has expired", quote(request.job_id()))});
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
}

void ProvingService::preload(const api::PreloadSrsRequest& request, Reservation& /*memory*/,
                             const Call::Pointer& call) {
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
  cancel_on_hang_up(*call, ticket.id);
}

api::CancelProofResponse ProvingService::cancel(const api::CancelProofRequest& request) {
  api::CancelProofResponse response;
  // The youngest job goes first, since cancelling an older one would start the next.
  const auto jobs = registry_.find(request.job_id());
  for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
    if (state_.engine.cancel(job->ticket.id)) response.set_was_running(true);
  }
  return response;
}

api::EvictSrsResponse ProvingService::evict(const api::EvictSrsRequest& request) {
  api::EvictSrsResponse response;
  response.set_freed_bytes(state_.engine.evict(CircuitId::parse(request.circuit_id())));
  response.set_was_loaded(response.freed_bytes() > 0);
  return response;
}

}  // namespace grotto
