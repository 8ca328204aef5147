// How L, A and B are summed when they do not fit the card and the witness is mostly bits. The few
// bases under field variables are gathered on the card. All the others stream on a carousel, which
// has memory of its own so that it can turn while quotients have the workspace.
#pragma once

#include "backend/plan/msm_recipe.h"
#include "groth16/key_shape.h"

namespace grotto::cuda {

// Where a section has the bases of the field variables, and where they go when gathered. Each run
// is a read from the disk, so a few other bases are taken along if that joins two runs.
struct FieldBases {
  std::vector<IndexRange> runs;
  std::vector<uint32_t> positions;  // Among the gathered, for each field variable. May be kNoBase.
  uint32_t count = 0;               // In all the runs.

  static FieldBases of(const Circuit& circuit, const KeySection& section);
};

struct GatheredBases {
  DeviceSpan<uint8_t> bases;
  DeviceSpan<uint32_t> positions;
};

struct CarouselMemory {
  std::array<GatheredBases, kSumCount> gathered;
  DeviceSpan<uint8_t> buffers;               // Two, for a chunk of bases each.
  std::array<DeviceSpan<uint64_t>, 2> bits;  // All the riders' bits under those chunks.
  DeviceSpan<uint8_t> for_msm;               // The riders take turns with it.
  std::vector<DeviceSpan<uint8_t>> buckets;  // For each seat.
  DeviceSpan<uint32_t> bad_points;
};

struct CarouselPlan {
  size_t seats;
  size_t batch;  // The most partitions in one seat.
  uint64_t buffer_size;
  std::array<MsmRecipe, kSumCount> msms;  // Over the bits of one chunk. The quotient has none.
  std::array<uint32_t, kSumCount> gathered_counts;

  static CarouselPlan of(const KeyShape& shape, Tuning tuning, uint64_t buffer_size, size_t seats,
                         size_t batch);

  // The most words of a witness's bits that one chunk may lie under.
  size_t chunk_words() const { return buffer_size / Affine<G1>::kEncodedSize / 64; }

  CarouselMemory take_memory(Arena& arena, const KeyShape& shape) const;
};

}  // namespace grotto::cuda
