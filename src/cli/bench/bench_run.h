// Sending requests to a daemon, and summing up how it did.
#pragma once

#include <functional>
#include <span>

#include "base/time.h"
#include "cli/client.h"
#include "cli/report.h"

namespace grotto::cli {

struct Reply {
  cuzk::v1::AwaitProofResponse result;
  Clock::time_point sent;
  Clock::time_point received;

  static Reply to(const Client& client, const cuzk::v1::ProveRequest& request);

  bool is_proof() const { return result.status() == cuzk::v1::AwaitProofResponse::COMPLETED; }
  double seconds() const { return to_seconds(received - sent); }
};

using Replies = std::vector<Reply>;  // In the order they came.

void check_batch_size(size_t count, size_t concurrency);

// Keeps `concurrency` requests under way until all are answered. `on_reply` is called in turn.
Replies run_batch(const Client& client, std::span<const cuzk::v1::ProveRequest> requests,
                  size_t concurrency, const std::function<void(const Replies&)>& on_reply);

// Counts, latencies and rates.
Report summarize(const Replies& replies);

// The devices' busy share in the steady state, and the daemon's peak memory. cuzk gives neither.
Report daemon_figures(const Client& client, const Replies& replies);

void throw_if_any_failed(const Replies& replies);

}  // namespace grotto::cli
