// Where each part of a key lives, and how the stages of a proof overlay the workspace:
//
//   quotient           | witness | scalars | vector                  |
//   its sum            | witness | scalars | MSM           | buffers |
//   each witness sum   | batch of witnesses | MSM          | buffers |
//
// A plain key's scalars are a whole vector too. Bases that are not resident stream through the two
// buffers, or on a carousel. A dense witness that leaves no room for the vectors is on the card one
// band of rows at a time.
//
// The back end lays its memory out with the functions here, and a plan's sizes come from running
// those same functions over an arena that only counts.
#pragma once

#include <array>

#include "backend/plan/carousel_plan.h"
#include "backend/plan/changed_rows.h"
#include "backend/plan/chunks.h"
#include "groth16/backend.h"

namespace grotto::cuda {

// What a plan may spend on each purpose, in bytes.
struct Allowance {
  uint64_t workspace = 0;
  uint64_t witness_band = UINT64_MAX;  // The field values that the rows may read at once.
  uint64_t resident = 0;
  uint64_t buffer = 0;  // Each of the two. Zero if nothing streams through them.
  size_t batch = 1;     // In partitions.
  std::optional<CarouselPlan> carousel;
};

struct SectionPlan : KeySection {
  std::vector<Chunk> chunks;
  uint32_t resident_count;  // The first bases stay on the card.
  MsmRecipe msm;            // In the workspace. With a carousel, it is over the gathered bases.

  uint64_t resident_bytes() const { return resident_count * point_size(); }
  uint64_t streamed_bytes() const { return size() - resident_bytes(); }

  // With the resident chunks spread among the others, so that the bus has all of the MSM's time.
  std::vector<Chunk> interleaved_chunks() const;
};

struct KeyMemory {
  KeyTables tables;
  std::array<DeviceSpan<uint8_t>, kSumCount> resident_bases;
  CarouselMemory carousel;  // Empty if the plan has none.
};

struct QuotientMemory {
  DeviceWitness witness;
  ChangedRows changed_rows;  // Empty with a plain key.
  DeviceSpan<Fr> scalars;
  DeviceSpan<Fr> vector;  // The arena is left where this begins, so that the MSM overlays it.
  size_t vector_end;

  static QuotientMemory take(Arena& arena, const KeyShape& shape, size_t aux_fields);
};

std::vector<DeviceWitness> take_batch(Arena& arena, const Circuit& circuit, size_t count);
uint64_t size_of_batch(const Circuit& circuit, size_t count);

inline uint64_t vector_size(const Circuit& circuit) { return circuit.domain().size() * sizeof(Fr); }

inline bool is_mostly_bits(const Circuit& circuit) {
  return circuit.fields.count() < circuit.variable_count() / 4;
}

struct MemoryPlan {
  static constexpr size_t kBuffers = 2;

  std::vector<SectionPlan> sections;  // As in the KeyShape.
  std::vector<RowBand> row_bands;
  std::optional<CarouselPlan> carousel;
  size_t batch;
  uint64_t buffer_size;
  uint64_t ring_piece_size;  // Of the pinned memory that witnesses and file contents cross through.
  Footprint footprint;

  static uint64_t least_workspace(const KeyShape& shape, uint64_t witness_band);
  static MemoryPlan within(const KeyShape& shape, const Tuning& tuning, const Allowance& allowance);

  std::span<const SectionPlan> witness_sections() const { return std::span(sections).subspan(1); }

  KeyMemory take_key_memory(Arena& arena, const KeyShape& shape) const;
  QuotientMemory take_quotient_memory(Arena& arena, const KeyShape& shape) const;
  uint64_t buffers_offset() const { return footprint.workspace_bytes - kBuffers * buffer_size; }
};

}  // namespace grotto::cuda
