#pragma once

#include <mutex>

#include "derivation/sizes.h"

namespace grotto::derivation {

// What one item of each kind of work costs, roughly, in nanoseconds on a large GPU and its host.
// Only the estimate of the time left depends on these.
struct Cost {
  static constexpr uint64_t kPointPass = 300;
  static constexpr uint64_t kScalarPass = 30;
  static constexpr uint64_t kProduct = 70;
  static constexpr uint64_t kMatrixTerm = 30;
  static constexpr uint64_t kEncoding = 50;
};

// A thread for each of a device's batches, so that one reads and writes while another computes.
class Crew {
 public:
  // `report` hears the cost of each piece of finished work, from one thread at a time. It may throw
  // to stop the work.
  Crew(const BatchDevice& device, const Sizes& sizes, std::function<void(uint64_t cost)> report);

  const Sizes& sizes() const { return sizes_; }

  // Runs task(batch, i) for each i below `count`. The first failure stops the rest, and is
  // rethrown.
  void share(size_t count, const std::function<void(PointBatch&, size_t)>& task);

  // The same for consecutive ranges of `length`, of which the last may be shorter.
  void share_ranges(size_t count, size_t length,
                    const std::function<void(PointBatch&, size_t first, size_t size)>& task);

  void report(uint64_t cost);

 private:
  Sizes sizes_;
  std::vector<std::unique_ptr<PointBatch>> batches_;
  std::mutex reporting_;
  std::function<void(uint64_t)> report_;
};

}  // namespace grotto::derivation
