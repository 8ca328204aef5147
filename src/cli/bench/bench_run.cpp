#include "cli/bench/bench_run.h"

#include <atomic>
#include <mutex>
#include <numeric>
#include <thread>

#include "base/error.h"
#include "cli/timeline_analysis.h"

namespace grotto::cli {
namespace {

Report distribution_of(std::vector<double> values) {
  if (values.empty()) values.push_back(0);
  std::ranges::sort(values);
  const auto percentile = [&](size_t percent) {
    return values[(percent * values.size() + 99) / 100 - 1];
  };
  return {{"avg", std::reduce(values.begin(), values.end()) / static_cast<double>(values.size())},
          {"min", values.front()},
          {"p50", percentile(50)},
          {"p90", percentile(90)},
          {"p99", percentile(99)},
          {"max", values.back()}};
}

Replies proofs_among(Replies replies) {
  std::erase_if(replies, [](const Reply& reply) { return !reply.is_proof(); });
  return replies;
}

}  // namespace

Reply Reply::to(const Client& client, const cuzk::v1::ProveRequest& request) {
  const Clock::time_point sent = Clock::now();
  return {client.prove(request), sent, Clock::now()};
}

void check_batch_size(size_t count, size_t concurrency) {
  if (count == 0 || concurrency == 0)
    throw bad_input("the count and the concurrency must be at least 1");
}

Replies run_batch(const Client& client, std::span<const cuzk::v1::ProveRequest> requests,
                  size_t concurrency, const std::function<void(const Replies&)>& on_reply) {
  check_batch_size(requests.size(), concurrency);
  Replies replies;
  std::mutex mutex;
  std::atomic<size_t> next = 0;
  std::vector<std::jthread> senders(std::min(concurrency, requests.size()));
  for (std::jthread& sender : senders) {
    sender = std::jthread([&] {
      for (size_t i = next++; i < requests.size(); i = next++) {
        Reply reply = Reply::to(client, requests[i]);
        const std::scoped_lock lock(mutex);
        replies.push_back(std::move(reply));
        on_reply(replies);
      }
    });
  }
  senders.clear();
  return replies;
}

Report summarize(const Replies& replies) {
  const Replies proofs = proofs_among(replies);
  std::vector<double> latencies;
  std::vector<double> device_times;
  for (const Reply& proof : proofs) {
    latencies.push_back(proof.seconds());
    device_times.push_back(static_cast<double>(proof.result.gpu_compute_ms()) / 1000);
  }

  // The first proof pays for filling the pipeline, so the steady state starts when it arrives.
  Report steady;
  if (proofs.size() > 1)
    steady = to_seconds(proofs.back().received - proofs.front().received) /
             static_cast<double>(proofs.size() - 1);
  return {{"completed", proofs.size()},
          {"failed", replies.size() - proofs.size()},
          {"total_seconds",
           to_seconds(replies.back().received - std::ranges::min(replies, {}, &Reply::sent).sent)},
          {"steady_seconds_per_proof", steady},
          {"latency_seconds", distribution_of(latencies)},
          {"gpu_seconds", distribution_of(device_times)}};
}

Report daemon_figures(const Client& client, const Replies& replies) {
  Report figures{{"gpu_busy_share", nullptr}, {"peak_host_bytes", nullptr}};
  const Clock::time_point asked = Clock::now();
  v1::Timeline timeline;
  try {
    timeline = client.timeline();
  } catch (const Error&) {
    return figures;
  }
  figures["peak_host_bytes"] = timeline.peak_host_bytes();
  const Replies proofs = proofs_among(replies);
  if (proofs.empty()) return figures;

  const auto on_its_clock = [&](Clock::time_point time) {
    return timeline.now() - to_seconds(asked - time);
  };
  double start = on_its_clock(proofs.size() > 1 ? proofs.front().received : proofs.front().sent);
  // A long run is no longer all in the timeline.
  if (!timeline.spans().empty()) start = std::max(start, timeline.spans(0).start());
  double share = 0;
  for (int device = 0; device < timeline.devices_size(); ++device) {
    share +=
        analyse_device(timeline, device, start, on_its_clock(proofs.back().received)).busy_share();
  }
  figures["gpu_busy_share"] = share / timeline.devices_size();
  return figures;
}

void throw_if_any_failed(const Replies& replies) {
  const auto failure = std::ranges::find_if_not(replies, &Reply::is_proof);
  if (failure == replies.end()) return;
  throw Error(Cause::host, "{} of {} proofs failed, the first with: {}",
              replies.size() - proofs_among(replies).size(), replies.size(),
              failure->result.error_message().empty()
                  ? cuzk::v1::AwaitProofResponse::Status_Name(failure->result.status())
                  : failure->result.error_message());
}

}  // namespace grotto::cli
