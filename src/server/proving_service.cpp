#include "server/proving_service.h"

#include "api/request_message.h"
#include "base/uuid.h"
#include "server/reports.h"

namespace grotto {
namespace {

namespace api = cuzk::v1;

constexpr size_t kLongestId = 1024;

grpc::Status status_of(const Error& error) {
  using Code = grpc::StatusCode;
  constexpr std::array kCodes{Code::INVALID_ARGUMENT, Code::UNIMPLEMENTED,
                              Code::FAILED_PRECONDITION, Code::UNAVAILABLE,
                              Code::RESOURCE_EXHAUSTED};
  return {kCodes.at(static_cast<size_t>(error.cause())), describe_failure(error)};
}

grpc::Status guarded(const std::function<grpc::Status()>& handle) {
  try {
    return handle();
  } catch (const Error& error) {
    return status_of(error);
  }
}

// Returns false if the caller hangs up, passes its deadline or reaches `limit` first.
bool await(const Ticket& ticket, const grpc::ServerContext& context,
           Clock::duration limit = Clock::duration::max()) {
  constexpr Clock::duration kPoll = std::chrono::milliseconds(50);
  const Clock::time_point start = Clock::now();
  while (ticket.outcome.wait_for(std::min(kPoll, limit - (Clock::now() - start))) !=
         std::future_status::ready) {
    if (context.IsCancelled() || Clock::now() - start >= limit) return false;
  }
  return true;
}

Priority priority_of(const api::SubmitProofRequest& message, ProofKind kind) {
  const int number = message.priority();
  if (number == api::PRIORITY_UNSPECIFIED) return default_priority(kind);
  return api::Priority_IsValid(number) ? static_cast<Priority>(number - api::LOW)
                                       : Priority::normal;
}

}  // namespace

ProvingService::Submission ProvingService::submit(const api::SubmitProofRequest& message) {
  if (message.request_id().size() > kLongestId)
    throw bad_input("request_id is longer than {} bytes", kLongestId);
  const std::string id = message.request_id().empty() ? make_uuid() : message.request_id();

  // gRPC keeps the message until the call ends, which for a queued Prove is a long time to hold
  // 50 MB. It belongs to this call alone, so the payload is moved out.
  Request request = take_request(const_cast<api::SubmitProofRequest&>(message));
  const ProofKind kind = request.kind;
  try {
    const Ticket ticket = state_.engine.submit(std::move(request), priority_of(message, kind), id);
    state_.registry.add(id, ticket);
    return {id, ticket};
  } catch (const Error& error) {
    if (error.cause() == Cause::overloaded) state_.metrics.count_refusal(kind);
    const JobTag job{.label = id, .kind = kind};
    state_.log.refused(job, error);
    state_.history.refused(job, error);
    throw;
  }
}

grpc::Status ProvingService::SubmitProof(Context* /*context*/,
                                         const api::SubmitProofRequest* request,
                                         api::SubmitProofResponse* response) {
  return guarded([&] {
    const Submission submission = submit(*request);
    response->set_job_id(submission.id);
    response->set_queue_position(submission.ticket.jobs_ahead);
    return grpc::Status::OK;
  });
}

grpc::Status ProvingService::AwaitProof(Context* context, const api::AwaitProofRequest* request,
                                        api::AwaitProofResponse* response) {
  const std::vector<Ticket> tickets = state_.registry.find(request->job_id());
  if (tickets.empty()) {
    return {
        grpc::StatusCode::NOT_FOUND,
        fmt::format("no job has the id {}, or its result has expired", quote(request->job_id()))};
  }
  constexpr uint64_t kLongestTimeoutMs = uint64_t{1} << 40;  // Longer would overflow the clock.
  const uint64_t timeout_ms = request->timeout_ms() == 0
                                  ? kLongestTimeoutMs
                                  : std::min(request->timeout_ms(), kLongestTimeoutMs);
  if (await(tickets.back(), *context, std::chrono::milliseconds(timeout_ms))) {
    *response = outcome_message(request->job_id(), tickets.back().outcome.get());
  } else {
    response->set_job_id(request->job_id());
    response->set_status(api::AwaitProofResponse::TIMEOUT);
  }
  return grpc::Status::OK;
}

grpc::Status ProvingService::Prove(Context* context, const api::ProveRequest* request,
                                   api::ProveResponse* response) {
  return guarded([&] {
    if (!request->has_submit()) throw bad_input("the request has no `submit`");
    const Submission submission = submit(request->submit());
    if (!await(submission.ticket, *context)) state_.engine.cancel(submission.ticket.id);
    *response->mutable_result() = outcome_message(submission.id, submission.ticket.outcome.get());
    return grpc::Status::OK;
  });
}

grpc::Status ProvingService::CancelProof(Context* /*context*/,
                                         const api::CancelProofRequest* request,
                                         api::CancelProofResponse* response) {
  // Youngest first, or cancelling one would start the next.
  const std::vector<Ticket> tickets = state_.registry.find(request->job_id());
  for (auto ticket = tickets.rbegin(); ticket != tickets.rend(); ++ticket) {
    if (state_.engine.cancel(ticket->id)) response->set_was_running(true);
  }
  return grpc::Status::OK;
}

grpc::Status ProvingService::GetStatus(Context* /*context*/,
                                       const api::GetStatusRequest* /*request*/,
                                       api::GetStatusResponse* response) {
  return guarded([&] {
    *response = status_message(state_);
    return grpc::Status::OK;
  });
}

grpc::Status ProvingService::GetMetrics(Context* /*context*/,
                                        const api::GetMetricsRequest* /*request*/,
                                        api::GetMetricsResponse* response) {
  return guarded([&] {
    response->set_prometheus_text(state_.metrics.render(state_.snapshot()));
    return grpc::Status::OK;
  });
}

grpc::Status ProvingService::PreloadSRS(Context* context, const api::PreloadSrsRequest* request,
                                        api::PreloadSrsResponse* response) {
  return guarded([&] {
    const CircuitId id = CircuitId::parse(request->circuit_id());
    const EngineStatus status = state_.engine.status();
    const auto is_loaded = [&](const auto& key) { return key.circuit == id && key.is_ready; };
    if (std::cmp_equal(std::ranges::count_if(status.keys, is_loaded), status.devices.size())) {
      response->set_already_loaded(true);
      return grpc::Status::OK;
    }

    const Ticket ticket = state_.engine.preload(id);
    if (!await(ticket, *context)) state_.engine.cancel(ticket.id);
    const Outcome& outcome = ticket.outcome.get();
    response->set_load_time_ms(to_milliseconds(outcome.timings.total));
    return outcome.error ? status_of(*outcome.error) : grpc::Status::OK;
  });
}

grpc::Status ProvingService::EvictSRS(Context* /*context*/, const api::EvictSrsRequest* request,
                                      api::EvictSrsResponse* response) {
  return guarded([&] {
    response->set_freed_bytes(state_.engine.evict(CircuitId::parse(request->circuit_id())));
    response->set_was_loaded(response->freed_bytes() > 0);
    return grpc::Status::OK;
  });
}

}  // namespace grotto
