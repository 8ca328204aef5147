#pragma once

#include <mutex>
#include <set>

#include "api/kind_labels.h"
#include "engine/observer.h"

namespace grotto {

// Names miners in metrics. The proof market brings any number of them, and each label costs
// Prometheus memory for good, so only the first few get one of their own. Any thread may use it.
class MinerLabels {
 public:
  static constexpr size_t kMostForSealing = 16;
  // Only a site's own miners send PoSts, so the market cannot crowd them out of these places.
  static constexpr size_t kMost = 2 * kMostForSealing;

  std::string label_for(const JobTag& job) {
    if (!job.origin.miner) return kUnknownLabel;
    const size_t limit = policy_of(job.kind).lane == Lane::sealing ? kMostForSealing : kMost;
    const std::scoped_lock lock(mutex_);
    if (labelled_.size() < limit) labelled_.insert(*job.origin.miner);
    return labelled_.contains(*job.origin.miner) ? miner_address(*job.origin.miner) : "other";
  }

 private:
  std::mutex mutex_;
  std::set<uint64_t> labelled_;
};

}  // namespace grotto
