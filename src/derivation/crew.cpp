#include "derivation/crew.h"

#include <atomic>
#include <future>

namespace grotto::derivation {

Crew::Crew(const BatchDevice& device, const Sizes& sizes, std::function<void(uint64_t)> report)
    : sizes_(sizes), report_(std::move(report)) {
  while (batches_.size() < device.batches)
    batches_.push_back(device.make_batch(sizes.batch_points));
}

void Crew::share(size_t count, const std::function<void(PointBatch&, size_t)>& task) {
  std::atomic<size_t> next = 0;
  const auto work = [&](PointBatch* batch) {
    try {
      for (size_t i = next++; i < count; i = next++) task(*batch, i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::vector<std::future<void>> workers;  // Each waits for its thread when it is destroyed.
  workers.reserve(batches_.size());
  for (const auto& batch : batches_)
    workers.push_back(std::async(std::launch::async, work, batch.get()));
  for (std::future<void>& worker : workers) worker.get();
}

void Crew::share_ranges(size_t count, size_t length,
                        const std::function<void(PointBatch&, size_t, size_t)>& task) {
  share(divide_up(count, length), [&](PointBatch& batch, size_t i) {
    task(batch, i * length, std::min(length, count - i * length));
  });
}

void Crew::report(uint64_t cost) {
  const std::scoped_lock lock(reporting_);
  report_(cost);
}

}  // namespace grotto::derivation
