#include "backend/cuda/msm/entries.h"

#include <cub/device/device_radix_sort.cuh>

#include "backend/cuda/arithmetic/bits.cuh"
#include "backend/cuda/runtime/launch.cuh"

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
  IndexRange window_range;  // Of one member.
  uint32_t first_bucket;    // Of the first of those.
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t term = terms.first + i;
    const uint32_t position = positions == nullptr ? term : positions[term];
    const uint32_t* scalar = &scalars[size_t{8} * term];
    uint32_t next_bucket = first_bucket;
    for (unsigned j = 0; j < window_range.count; ++j) {
      const unsigned window = window_range.first + j;
      const int32_t digit = position == kNoBase ? 0
                                                : signed_digit(scalar, windows.first_bit(window),
                                                               windows.width(window));
      const uint32_t entry = j * terms.count + i;
      buckets[entry] =
          digit == 0 ? Entries::kNoBucket : next_bucket + (digit < 0 ? -digit : digit) - 1;
      bases[entry] = digit < 0 ? position | Entries::kNegateFlag : position;
      next_bucket += 1U << (windows.width(window) - 1);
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

struct ListHalves {
  const uint32_t* sum_buckets;
  unsigned log_row_size;
  unsigned log_half_row_size;
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE void operator()(uint32_t entry) const {
    const uint32_t bucket = sum_buckets[entry / 2];
    const uint32_t in_row = bucket % (1U << log_row_size);
    const uint32_t half =
        entry % 2 == 0 ? in_row % (1U << log_half_row_size) : in_row >> log_half_row_size;
    const uint32_t half_row = 2 * (bucket >> log_row_size) + entry % 2;
    buckets[entry] = bucket == Entries::kNoBucket ? bucket : half_row << log_half_row_size | half;
    bases[entry] = entry / 2;
  }
};

// Each block transposes this many slices through shared memory.
constexpr uint32_t kSlicesInBlock = 64;

__global__ void transpose_slices(Entries entries, Steps steps) {
  auto* tile = reinterpret_cast<uint32_t*>(dynamic_shared_memory());
  const uint32_t length = steps.slices.length;
  const uint32_t first_slice = blockIdx.x * kSlicesInBlock;
#pragma unroll 4
  for (uint32_t i = threadIdx.x; i < kSlicesInBlock * length; i += blockDim.x) {
    const uint32_t entry = first_slice * length + i;
    tile[i] = Steps::kVoid;
    if (entry >= entries.count) continue;
    const uint32_t bucket = entries.buckets[entry];
    const bool starts = bucket != entries.buckets[entry == 0 ? 0 : entry - 1];
    const uint32_t base = entries.bases[entry] | (starts ? Steps::kStartFlag : 0);
    if (bucket != Entries::kNoBucket) tile[i] = base;
  }
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < kSlicesInBlock * length; i += blockDim.x) {
    const uint32_t step = i / kSlicesInBlock;
    const uint32_t slice = i % kSlicesInBlock;
    if (first_slice + slice >= steps.slices.count) continue;
    steps.at(step, first_slice + slice) =
        tile[slice * length + step] | (step == 0 ? Steps::kStartFlag : 0);
  }
}

}  // namespace

Steps list_steps(const Stream& stream, const Entries& entries, const AffineSlices& slices) {
  const Steps steps{slices, entries.spare, entries.buckets};
  launch_blocks(stream, transpose_slices,
                {divide_up(slices.count, kSlicesInBlock), 256,
                 sizeof(uint32_t) * kSlicesInBlock * slices.length},
                entries, steps);
  return steps;
}

Entries EntryLister::list_digits(const Stream& stream, std::span<const MsmTerms> batch,
                                 IndexRange term_range, const Windows& windows,
                                 IndexRange window_range) const {
  const auto buckets_below = [&](unsigned window) {
    return windows.first_bucket(window) - windows.first_bucket(window_range.first);
  };
  for (uint32_t member = 0; member < batch.size(); ++member) {
    const IndexRange own = window_range.overlap({member * windows.count, windows.count});
    if (own.count == 0) continue;
    const size_t first_entry = size_t{own.first - window_range.first} * term_range.count;
    launch(stream, term_range.count,
           ListDigits{reinterpret_cast<const uint32_t*>(batch[member].scalars.data),
                      batch[member].positions.data,
                      term_range,
                      windows,
                      {own.first % windows.count, own.count},
                      buckets_below(own.first),
                      buckets_[0].data + first_entry,
                      bases_[0].data + first_entry});
  }
  return sort(stream, term_range.count * window_range.count, buckets_below(window_range.end()));
}

Entries EntryLister::list_patterns(const Stream& stream, const BitTerms& terms,
                                   const BitSharers& sharers, IndexRange base_range) const {
  ListPattern list{{},         sharers.count,    terms.with_bases,
                   base_range, buckets_[0].data, bases_[0].data};
  for (size_t i = 0; i < sharers.count; ++i) list.bits[i] = terms.bits[sharers.first + i].data;
  launch(stream, 64 * terms.with_bases.words.size, list);
  return sort(stream, base_range.count, sharers.bucket_count() - 1);
}

Entries EntryLister::list_halves(const Stream& stream, DeviceSpan<uint32_t> sum_buckets,
                                 uint32_t bucket_count, const MsmRecipe& recipe) const {
  launch(stream, 2 * sum_buckets.size,
         ListHalves{sum_buckets.data, recipe.windows.log_row_size(), recipe.log_row_size(),
                    buckets_[0].data, bases_[0].data});
  return sort(stream, 2 * sum_buckets.size, recipe.buckets_kept_for(bucket_count));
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
  return {buckets.Current(), bases.Current(), count, bucket_count, bases.Alternate()};
}

}  // namespace grotto::cuda
