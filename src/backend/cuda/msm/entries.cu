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
    for (unsigned j = 0; j < window_range.count; ++j) {
      const unsigned window = window_range.first + j;
      const int32_t digit = position == MsmTerms::kNoBase
                                ? 0
                                : signed_digit(&scalars[size_t{8} * term],
                                               windows.first_bit(window), windows.width(window));
      const uint32_t first_bucket =
          windows.first_bucket(window) - windows.first_bucket(window_range.first);
      const uint32_t entry = j * terms.count + i;
      buckets[entry] =
          digit == 0 ? Entries::kNoBucket : first_bucket + (digit < 0 ? -digit : digit) - 1;
      bases[entry] = digit < 0 ? position | Entries::kNegateFlag : position;
    }
  }
};

// A block takes its part of the list with one atomic addition, then fills it in order. So the
// list's order varies from run to run, but not its sum.
struct SetBits {
  static constexpr uint32_t kBlockWords = 256;

  BitTerms terms;
  IndexRange base_range;
  uint32_t* listed;
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE uint64_t selected(uint32_t word) const {
    if (word >= terms.bits.size) return 0;
    uint64_t members = terms.with_bases.words.data[word];
    const uint32_t first = rank_within(terms.with_bases, 64 * word);
    const uint32_t end = first + __popcll(members);
    if (end <= base_range.first || first >= base_range.end()) return 0;
    for (uint32_t base = first; base < base_range.first; ++base) members &= members - 1;
    for (uint32_t base = end; base > base_range.end(); --base)
      members ^= uint64_t{1} << (63 - __clzll(members));
    return members & terms.bits.data[word];
  }
};

__global__ void list_bases_under(SetBits set) {
  __shared__ std::array<uint64_t, SetBits::kBlockWords> words;
  __shared__ std::array<uint32_t, SetBits::kBlockWords> word_starts;
  __shared__ uint32_t block_count;
  __shared__ uint32_t block_start;
  const uint32_t first_word = blockIdx.x * SetBits::kBlockWords;

  if (threadIdx.x == 0) block_count = 0;
  __syncthreads();
  for (uint32_t i = threadIdx.x; i < SetBits::kBlockWords; i += blockDim.x) {
    words[i] = set.selected(first_word + i);
    word_starts[i] = atomicAdd(&block_count, __popcll(words[i]));
  }
  __syncthreads();
  if (block_count == 0) return;
  if (threadIdx.x == 0) block_start = atomicAdd(set.listed, block_count);
  __syncthreads();

  for (uint32_t bit = threadIdx.x; bit < 64 * SetBits::kBlockWords; bit += blockDim.x) {
    if (!test_bit(words.data(), bit)) continue;
    const uint32_t entry =
        block_start + word_starts[bit / 64] + count_below(words[bit / 64], bit % 64);
    set.buckets[entry] = 0;
    set.bases[entry] = rank_within(set.terms.with_bases, 64 * first_word + bit);
  }
}

}  // namespace

EntryLister::EntryLister(Arena& arena, const MsmPlan& plan)
    : buckets_{arena.take<uint32_t>(plan.list_capacity()),
               arena.take<uint32_t>(plan.list_capacity())},
      bases_{arena.take<uint32_t>(plan.list_capacity()),
             arena.take<uint32_t>(plan.list_capacity())},
      sort_scratch_(arena.take<uint8_t>(plan.sort_scratch_size())) {}

Entries EntryLister::list_digits(const Stream& stream, const MsmTerms& terms, IndexRange term_range,
                                 const Windows& windows, IndexRange window_range) const {
  launch(stream, term_range.count,
         ListDigits{reinterpret_cast<const uint32_t*>(terms.scalars.data), terms.positions.data,
                    term_range, windows, window_range, buckets_[0].data, bases_[0].data});

  const uint32_t bucket_count =
      windows.first_bucket(window_range.end()) - windows.first_bucket(window_range.first);
  // Enough bits to tell kNoBucket from the last bucket.
  const auto sorted_bits = static_cast<int>(std::bit_width(bucket_count));
  const uint32_t count = term_range.count * window_range.count;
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

Entries EntryLister::list_set_bits(const Stream& stream, const BitTerms& terms,
                                   IndexRange base_range) const {
  const DeviceSpan<uint32_t> listed = buckets_[1].subspan(0, 1);
  stream.fill(listed.bytes(), 0);
  stream.fill(buckets_[0].subspan(0, base_range.count).bytes(), 0xff);
  launch_blocks(stream, list_bases_under,
                {divide_up(terms.bits.size, SetBits::kBlockWords), SetBits::kBlockWords},
                SetBits{terms, base_range, listed.data, buckets_[0].data, bases_[0].data});
  return {
      buckets_[0].data, bases_[0].data, base_range.count, 1, {buckets_[1].data, bases_[1].data}};
}

}  // namespace grotto::cuda
