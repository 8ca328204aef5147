#include "backend/cuda/msm/terms.h"

#include "backend/cuda/arithmetic/bits.cuh"
#include "backend/cuda/arithmetic/field.cuh"
#include "backend/cuda/runtime/launch.cuh"

namespace grotto::cuda {
namespace {

struct ListFieldPosition {
  DeviceIndexSet fields;
  DeviceIndexSet with_bases;
  uint32_t* positions;

  GROTTO_INLINE void operator()(uint32_t variable) const {
    if (!contains(fields, variable)) return;
    positions[rank_within(fields, variable)] =
        contains(with_bases, variable) ? rank_within(with_bases, variable) : kNoBase;
  }
};

// Each thread takes one run of a set's words.
struct RunsOfWords {
  DeviceIndexSet set;
  uint32_t run_words;

  GROTTO_INLINE uint32_t end_of(uint32_t run) const {
    return (run + 1) * run_words < set.words.size ? (run + 1) * run_words : set.words.size;
  }
};

struct CountRun : RunsOfWords {
  uint32_t* counts;

  GROTTO_INLINE void operator()(uint32_t run) const {
    uint32_t count = 0;
    for (uint32_t word = run * run_words; word < end_of(run); ++word)
      count += __popcll(set.words.data[word]);
    counts[run] = count;
  }
};

struct RankRun : RunsOfWords {
  const uint32_t* run_ranks;

  GROTTO_INLINE void operator()(uint32_t run) const {
    uint32_t next = run_ranks[run];
    for (uint32_t word = run * run_words; word < end_of(run); ++word) {
      set.word_ranks.data[word] = next;
      next += __popcll(set.words.data[word]);
    }
  }
};

struct ListMember {
  DeviceIndexSet set;
  uint32_t* members;

  GROTTO_INLINE void operator()(uint32_t index) const {
    if (contains(set, index)) members[rank_within(set, index)] = index;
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

void count_runs(const Stream& stream, const ChangedRows& rows) {
  launch(stream, rows.for_each_run.size,
         CountRun{{rows.set, rows.run_words}, rows.for_each_run.data});
}

void rank_words(const Stream& stream, const ChangedRows& rows) {
  launch(stream, rows.for_each_run.size,
         RankRun{{rows.set, rows.run_words}, rows.for_each_run.data});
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
