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
  uint32_t count;
  Windows windows;
  unsigned first_window;
  unsigned end_window;
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE void operator()(uint32_t i) const {
    const uint32_t position = positions[i];
    for (unsigned window = first_window; window < end_window; ++window) {
      const int32_t digit = position == MsmTerms::kNoBase
                                ? 0
                                : signed_digit(&scalars[size_t{8} * i], windows.first_bit(window),
                                               windows.width(window));
      const uint32_t first_bucket = (windows.first_row(window) - windows.first_row(first_window))
                                    << windows.log_row_size();
      const uint32_t entry = (window - first_window) * count + i;
      buckets[entry] =
          digit == 0 ? Entries::kNoBucket : first_bucket + (digit < 0 ? -digit : digit) - 1;
      bases[entry] = digit < 0 ? position | Entries::kNegateFlag : position;
    }
  }
};

struct ListSetBits {
  static constexpr uint32_t kWordsPerThread = 8;

  const uint64_t* bits;
  DeviceIndexSet with_bases;
  uint32_t first_word;
  uint32_t end_word;
  uint32_t* listed;
  uint32_t* buckets;
  uint32_t* bases;

  GROTTO_INLINE uint64_t selected(uint32_t word) const {
    return word < end_word ? bits[word] & with_bases.words.data[word] : 0;
  }

  // The order of the list varies from run to run, but not its sum.
  GROTTO_INLINE void operator()(uint32_t thread) const {
    const uint32_t begin = first_word + thread * kWordsPerThread;
    uint32_t count = 0;
    for (uint32_t word = begin; word < begin + kWordsPerThread; ++word)
      count += __popcll(selected(word));

    uint32_t entry = atomicAdd(listed, count);
    for (uint32_t word = begin; word < begin + kWordsPerThread; ++word) {
      for (uint64_t left = selected(word); left != 0; left &= left - 1, ++entry) {
        buckets[entry] = 0;
        bases[entry] = rank(with_bases, 64 * word + __popcll(~left & (left - 1)));
      }
    }
  }
};

}  // namespace

EntryLister::EntryLister(Arena& arena, const MsmPlan& plan)
    : buckets_{arena.take<uint32_t>(plan.entries()), arena.take<uint32_t>(plan.entries())},
      bases_{arena.take<uint32_t>(plan.entries()), arena.take<uint32_t>(plan.entries())},
      sort_scratch_(arena.take<uint8_t>(plan.sort_scratch_size())) {}

Entries EntryLister::list_digits(const Stream& stream, const MsmTerms& terms,
                                 const Windows& windows, unsigned first_window,
                                 unsigned end_window) const {
  const uint32_t points = terms.scalars.size;
  launch(stream, points,
         ListDigits{reinterpret_cast<const uint32_t*>(terms.scalars.data), terms.positions.data,
                    points, windows, first_window, end_window, buckets_[0].data, bases_[0].data});

  // Enough bits to tell kNoBucket from the last bucket.
  const uint32_t rows = windows.first_row(end_window) - windows.first_row(first_window);
  const auto sorted_bits = static_cast<int>(std::bit_width(rows << windows.log_row_size()));
  const uint32_t count = points * (end_window - first_window);
  cub::DoubleBuffer<uint32_t> buckets(buckets_[0].data, buckets_[1].data);
  cub::DoubleBuffer<uint32_t> bases(bases_[0].data, bases_[1].data);
  size_t scratch_size = sort_scratch_.size;
  check(cub::DeviceRadixSort::SortPairs(sort_scratch_.data, scratch_size, buckets, bases, count, 0,
                                        sorted_bits, stream.handle()),
        "sort");
  return {buckets.Current(), bases.Current(), count};
}

Entries EntryLister::list_set_bits(const Stream& stream, DeviceSpan<uint64_t> bits,
                                   const DeviceIndexSet& with_bases, size_t first_word,
                                   size_t word_count) const {
  const uint32_t most = 64 * word_count;
  const DeviceSpan<uint32_t> listed = buckets_[1].subspan(0, 1);
  stream.fill(listed.bytes(), 0);
  stream.fill(buckets_[0].subspan(0, most).bytes(), 0xff);
  launch(stream, (word_count + ListSetBits::kWordsPerThread - 1) / ListSetBits::kWordsPerThread,
         ListSetBits{bits.data, with_bases, static_cast<uint32_t>(first_word),
                     static_cast<uint32_t>(first_word + word_count), listed.data, buckets_[0].data,
                     bases_[0].data});
  return {buckets_[0].data, bases_[0].data, most};
}

}  // namespace grotto::cuda
