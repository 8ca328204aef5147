#include "frontends/grpc/steering_service.h"

#include "api/steering.grpc.pb.h"
#include "engine/devices/card_name.h"
#include "frontends/grpc/call_failure.h"
#include "frontends/grpc/caller_name.h"
#include "service/report/steering_messages.h"

namespace grotto {
namespace {

using ListedJob = v1::JobList::Job;

// Job numbers and request ids are both accepted, so an id that could be either cancels nothing.
std::vector<ListedJob> unfinished_jobs_named(const std::string& id, const v1::JobList& list) {
  const auto has_number = [&](const ListedJob& job) {
    return job.job() != 0 && std::to_string(job.job()) == id;
  };
  std::vector<ListedJob> named;
  const ListedJob* ended = nullptr;
  for (const ListedJob& job : list.jobs()) {
    if (!has_number(job) && job.request_id() != id) continue;
    if (!job.has_seconds()) named.push_back(job);
    if (job.has_seconds() && (ended == nullptr || has_number(job))) ended = &job;
  }
  if (named.size() > 1 && std::ranges::any_of(named, has_number)) {
    throw bad_input(
        "{} is one job's number and another's request id; name the first by its request id, or "
        "the other by its number",
        id);
  }
  if (!named.empty()) return named;
  throw ProtocolFailure(
      grpc::StatusCode::NOT_FOUND,
      ended == nullptr ? fmt::format("there is no job {}", quote(id))
                       : fmt::format("job {} has ended already: {}", ended->job(), ended->state()));
}

v1::JobList cancel_jobs(ProverState& state, const std::string& id) {
  const std::vector<ListedJob> jobs = unfinished_jobs_named(id, job_list(state));
  v1::JobList cancelled;
  // The last job goes first, since cancelling an earlier one would start the next.
  for (auto job = jobs.rbegin(); job != jobs.rend(); ++job) {
    // A held call is marked even if it is a job, so that a failure just now does not get it
    // retried.
    const bool was_held = state.held_calls.cancel(job->request_id());
    if (state.engine.cancel_for_operator(job->job()) || was_held) *cancelled.add_jobs() = *job;
  }
  if (cancelled.jobs().empty())
    throw ProtocolFailure(grpc::StatusCode::NOT_FOUND,
                          fmt::format("job {} has just ended", quote(id)));
  return cancelled;
}

size_t find_card(const std::string& name, const std::vector<DeviceStatus>& devices) {
  const std::vector<DeviceInfo> cards(devices.begin(), devices.end());
  try {
    return CardName::parse_with_ordinal(name).find_in(cards, "the daemon has");
  } catch (const Error& error) {
    throw ProtocolFailure(grpc::StatusCode::NOT_FOUND, error.what());
  }
}

v1::PauseState set_paused(ProverState& state, const v1::PauseRequest& request, bool is_paused,
                          const std::string& caller) {
  const EngineStatus before = state.engine.status();
  std::optional<size_t> device;
  if (request.has_gpu()) device = find_card(request.gpu(), before.devices);

  v1::PauseState reply;
  reply.set_subject(device ? before.devices[*device].label() : "the daemon");
  reply.set_changed(state.engine.set_paused(device, is_paused));
  const EngineStatus after = state.engine.status();
  reply.set_paused(after.is_paused);
  reply.set_sealing_jobs(std::ranges::count_if(
      after.jobs, [](const auto& job) { return policy_of(job.tag.kind).lane == Lane::sealing; }));
  if (reply.changed()) state.log.pause_changed(reply.subject(), is_paused, caller);
  for (const std::string& pause : describe_pauses(after)) {
    reply.add_pauses(pause);
    if (reply.changed()) state.log.warn(pause);
  }
  return reply;
}

}  // namespace

void add_steering_routes(Router& router, ProverState& state) {
  const std::string_view service = v1::Steering::service_full_name();
  router.add<v1::ListJobsRequest>(service, "ListJobs",
                                  [&](const auto&) { return job_list(state); });
  router.add<v1::CancelJobRequest>(service, "CancelJob", [&](const v1::CancelJobRequest& request) {
    return cancel_jobs(state, request.id());
  });
  router.add<v1::ListKeysRequest>(service, "ListKeys",
                                  [&](const auto&) { return key_list(state.engine.status()); });
  for (const bool is_paused : {true, false}) {
    router.add<v1::PauseRequest>(
        service, is_paused ? "Pause" : "Resume", Route::small,
        [&state, is_paused](const v1::PauseRequest& request, Reservation& /*memory*/,
                            const Call::Pointer& call) {
          call->reply(set_paused(state, request, is_paused, caller_name(call->peer())));
        });
  }
}

}  // namespace grotto
