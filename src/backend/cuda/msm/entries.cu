#include "backend/cuda/msm/entries.h"

#include <cub/device/device_radix_sort.cuh>

#include "backend/cuda/bits.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::cuda {
namespace {

// Booth's recoding: a window takes the top bit of the one below as a carry, and counts its own top
// bit as negative. So any digit can be found alone, and none exceeds 2^(width - 1) in size.
GROTTO_INLINE int32_t signed_digit(const uint32_t* limbs, unsigned first_bit, unsigned width) {
  uint32_t bits = limbs[0] << 1;
  if (first_bit > 0) {
    const unsigned limb = (first_bit - 1) / 32;
    const uint64_t above = limb < 7 ? limbs[limb + 1] : 0;
    bits = (above << 32 | limbs[limb]) >> (first_bit - 1) % 32;
  }
  bits %= 2U << width;
  return static_cast<int32_t>((bits + 1) / 2 - (bits & 1U << width));
}

struct ListDigits {
  const uint32_t* scalars;
  const uint32_t* positions;
  IndexRange terms;
  Windows windows;
  IndexRange window_range;
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t term = terms.first + i;
    const uint32_t position = positions == nullptr ? term : positions[term];
    const uint32_t* scalar = &scalars[size_t{8} * term];
    for (unsigned j = 0; j < window_range.count; ++j) {
      const unsigned window = window_range.first + j;
      const int32_t digit = position == kNoBase ? 0
                                                : signed_digit(scalar, windows.first_bit(window),
                                                               windows.width(window));
      const uint32_t first_bucket =
          windows.first_bucket(window) - windows.first_bucket(window_range.first);
      const uint32_t entry = j * terms.count + i;
      buckets[entry] =
          digit == 0 ? Entries::kNoBucket : first_bucket + (digit < 0 ? -digit : digit) - 1;
      bases[entry] = digit < 0 ? position | Entries::kNegateFlag : position;
    }
  }
};

// The pattern 0 wraps round to kNoBucket.
struct ListPattern {
  std::array<const uint64_t*, BitSharers::kMost> bits;
  uint32_t sharer_count;
  DeviceIndexSet with_bases;
  IndexRange base_range;
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE void operator()(uint32_t variable) const {
    if (!contains(with_bases, variable)) return;
    const uint32_t base = rank_within(with_bases, variable);
    if (base < base_range.first || base >= base_range.end()) return;
    uint32_t pattern = 0;
#pragma unroll
    for (uint32_t i = 0; i < BitSharers::kMost; ++i) {
      if (i < sharer_count && test_bit(bits[i], variable)) pattern |= 1U << i;
    }
    buckets[base - base_range.first] = pattern - 1;
    bases[base - base_range.first] = base;
  }
};

}  // namespace

Entries EntryLister::list_digits(const Stream& stream, const MsmTerms& terms, IndexRange term_range,
                                 const Windows& windows, IndexRange window_range) const {
  launch(stream, term_range.count,
         ListDigits{reinterpret_cast<const uint32_t*>(terms.scalars.data), terms.positions.data,
                    term_range, windows, window_range, buckets_[0].data, bases_[0].data});
  return sort(stream, term_range.count * window_range.count,
              windows.first_bucket(window_range.end()) - windows.first_bucket(window_range.first));
}

Entries EntryLister::list_patterns(const Stream& stream, const BitTerms& terms,
                                   const BitSharers& sharers, IndexRange base_range) const {
  ListPattern list{{},         sharers.count,    terms.with_bases,
                   base_range, buckets_[0].data, bases_[0].data};
  for (size_t i = 0; i < sharers.count; ++i) list.bits[i] = terms.bits[sharers.first + i].data;
  launch(stream, 64 * terms.with_bases.words.size, list);
  return sort(stream, base_range.count, sharers.bucket_count() - 1);
}

Entries EntryLister::sort(const Stream& stream, uint32_t count, uint32_t bucket_count) const {
  // Enough bits to tell kNoBucket from the last bucket.
  const auto sorted_bits = static_cast<int>(std::bit_width(bucket_count));
  cub::DoubleBuffer<uint32_t> buckets(buckets_[0].data, buckets_[1].data);
  cub::DoubleBuffer<uint32_t> bases(bases_[0].data, bases_[1].data);
  size_t scratch_size = sort_scratch_.size;
  check(cub::DeviceRadixSort::SortPairs(sort_scratch_.data, scratch_size, buckets, bases, count, 0,
                                        sorted_bits, stream.handle()),
        "sort");
  return {buckets.Current(),
          bases.Current(),
          count,
          bucket_count,
          {buckets.Alternate(), bases.Alternate()}};
}

}  // namespace grotto::cuda
