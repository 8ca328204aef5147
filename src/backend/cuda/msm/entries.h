// The half of an MSM that knows nothing of points: listing which base goes to which bucket.
#pragma once

#include "algebra/fr.h"
#include "backend/cuda/device_index_set.h"
#include "backend/cuda/msm/plan.h"

namespace grotto::cuda {

// Scalars, and where each one's base is.
struct MsmTerms {
  static constexpr uint32_t kNoBase = 0xffffffff;

  DeviceSpan<Fr> scalars;  // Canonical integers, not in Montgomery form.
  DeviceSpan<uint32_t> positions;
};

// Additions to make, with each bucket's together and the void ones last.
struct Entries {
  static constexpr uint32_t kNoBucket = 0xffffffff;
  static constexpr uint32_t kNegateFlag = 0x80000000;

  const uint32_t* buckets;
  const uint32_t* bases;  // Positions, with kNegateFlag.
  uint32_t count;
};

// Each list lasts until the next is made.
class EntryLister {
 public:
  EntryLister(Arena& arena, const MsmPlan& plan);

  // For the digits of windows `first_window` up to `end_window`, whose buckets count from 0.
  Entries list_digits(const Stream& stream, const MsmTerms& terms, const Windows& windows,
                      unsigned first_window, unsigned end_window) const;

  // Sends to bucket 0 the base of each member of `with_bases` whose bit is set, within some words.
  Entries list_set_bits(const Stream& stream, DeviceSpan<uint64_t> bits,
                        const DeviceIndexSet& with_bases, size_t first_word,
                        size_t word_count) const;

 private:
  std::array<DeviceSpan<uint32_t>, 2> buckets_;
  std::array<DeviceSpan<uint32_t>, 2> bases_;
  DeviceSpan<uint8_t> sort_scratch_;
};

}  // namespace grotto::cuda
