#include "backend/cuda/msm/terms.h"

#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/bits.cuh"
#include "backend/cuda/launch.cuh"

namespace grotto::cuda {
namespace {

struct ListFieldPosition {
  DeviceIndexSet fields;
  DeviceIndexSet with_bases;
  uint32_t* positions;

  GROTTO_INLINE void operator()(uint32_t variable) const {
    if (!contains(fields, variable)) return;
    positions[rank_within(fields, variable)] =
        contains(with_bases, variable) ? rank_within(with_bases, variable) : MsmTerms::kNoBase;
  }
};

// A thread takes the ranks for a run of words with one atomic addition. So the order varies from
// one proof to the next, which no sum depends on.
struct RankWords {
  static constexpr uint32_t kRunLength = 32;

  DeviceIndexSet set;
  uint32_t* count;

  GROTTO_INLINE void operator()(uint32_t run) const {
    const uint32_t first = run * kRunLength;
    const uint32_t end = set.words.size - first < kRunLength ? set.words.size : first + kRunLength;
    uint32_t members = 0;
    for (uint32_t word = first; word < end; ++word) members += __popcll(set.words.data[word]);
    uint32_t next = atomicAdd(count, members);
    for (uint32_t word = first; word < end; ++word) {
      set.word_ranks.data[word] = next;
      next += __popcll(set.words.data[word]);
    }
  }
};

struct ListMember {
  DeviceIndexSet set;
  uint32_t* members;

  GROTTO_INLINE void operator()(uint32_t index) const {
    if (contains(set, index)) members[rank(set, index)] = index;
  }
};

struct ConvertToInteger {
  Scalar* scalars;

  GROTTO_INLINE void operator()(uint32_t i) const { scalars[i] = scalars[i].to_integer(); }
};

struct MultiplyBy {
  Scalar* scalars;
  Scalar factor;

  GROTTO_INLINE void operator()(uint32_t i) const { scalars[i] = scalars[i] * factor; }
};

}  // namespace

void list_field_positions(const Stream& stream, const DeviceIndexSet& fields,
                          const DeviceIndexSet& with_bases, DeviceSpan<uint32_t> positions) {
  launch(stream, 64 * fields.words.size, ListFieldPosition{fields, with_bases, positions.data});
}

void rank_members(const Stream& stream, const DeviceIndexSet& set, DeviceSpan<uint32_t> count) {
  launch(stream, divide_up(set.words.size, RankWords::kRunLength), RankWords{set, count.data});
}

void list_members(const Stream& stream, const DeviceIndexSet& set, DeviceSpan<uint32_t> members) {
  launch(stream, 64 * set.words.size, ListMember{set, members.data});
}

void convert_to_integers(const Stream& stream, DeviceSpan<Fr> scalars) {
  launch(stream, scalars.size, ConvertToInteger{scalars.as<Scalar>()});
}

// An integer's limbs, read as a Montgomery form, stand for that integer divided by 2^256.
void convert_from_integers(const Stream& stream, DeviceSpan<Fr> scalars) {
  launch(stream, scalars.size,
         MultiplyBy{scalars.as<Scalar>(), std::bit_cast<Scalar>(Fr(2).pow(256))});
}

}  // namespace grotto::cuda
