// Where each part of a key lives, and how the stages of a proof overlay the workspace:
//
//   quotient           | witness | h | second vector                |
//   its sum            | witness | h | MSM              | buffers |
//   each witness sum   | batch of witnesses | MSM       | buffers |
//
// Bases that are not resident stream through the two buffers. A dense witness that leaves no room
// for the vectors is on the card one band of rows at a time.
//
// The back end lays its memory out with the functions here, and a plan's sizes come from running
// those same functions over an arena that only counts.
#pragma once

#include <array>

#include "backend/plan/chunks.h"
#include "backend/plan/key_memory.h"
#include "backend/plan/msm_recipe.h"
#include "groth16/backend.h"

namespace grotto::cuda {

// What a plan may spend on each purpose, in bytes.
struct Allowance {
  uint64_t workspace = 0;
  uint64_t witness_band = 0;  // The field values that the rows may read at once.
  uint64_t resident = 0;
  uint64_t buffer = 0;  // Each of the two. Zero if all the bases are resident.
  size_t batch = 1;     // In partitions.
};

struct SectionPlan : KeySection {
  std::vector<Chunk> chunks;
  uint32_t resident_count;  // The first bases stay on the card.
  MsmRecipe msm;

  uint64_t resident_bytes() const { return resident_count * point_size(); }
  uint64_t streamed_bytes() const { return size() - resident_bytes(); }
};

struct KeyMemory {
  KeyTables tables;
  std::array<DeviceSpan<uint8_t>, kSumCount> resident_bases;
};

// The rows in which a witness differs from a derived key's reference. No other row has a scalar.
struct ChangedRows {
  static constexpr size_t kMostChunks = 1024;
  using Counts = std::array<uint32_t, kMostChunks>;

  DeviceIndexSet set;           // Each chunk's members are ranked from 0, in no fixed order.
  DeviceSpan<uint32_t> counts;  // For each chunk.
};

struct QuotientMemory {
  DeviceWitness witness;
  ChangedRows changed_rows;  // Empty with a plain key.
  DeviceSpan<Fr> h;
  DeviceSpan<Fr> spare;  // The arena is left where this begins, so that the MSM overlays it.
  size_t spare_end;

  static QuotientMemory take(Arena& arena, const KeyShape& shape, size_t aux_fields);
};

std::vector<DeviceWitness> take_batch(Arena& arena, const Circuit& circuit, size_t count);

struct MemoryPlan {
  static constexpr size_t kBuffers = 2;
  static constexpr size_t kRingPieces = 4;

  std::vector<SectionPlan> sections;  // As in the KeyShape.
  std::vector<RowBand> row_bands;
  size_t batch;
  uint64_t buffer_size;
  uint64_t ring_piece_size;  // Of the pinned memory that witnesses and file contents cross through.
  Footprint footprint;

  // The quickest plan for the room, or the smallest there is if none fits. The room's device memory
  // includes `shared_workspace`, which other keys are using too.
  static MemoryPlan choose(const KeyShape& shape, const Tuning& tuning, const Room& room,
                           uint64_t shared_workspace = 0);

  static MemoryPlan within(const KeyShape& shape, const Tuning& tuning, const Allowance& allowance);

  KeyMemory take_key_memory(Arena& arena, const KeyShape& shape) const;
  QuotientMemory take_quotient_memory(Arena& arena, const KeyShape& shape) const;
  uint64_t buffers_offset() const { return footprint.workspace_bytes - kBuffers * buffer_size; }
};

}  // namespace grotto::cuda
