// Where each part of a key lives, and how a proof overlays its working memory:
//
//   quotient   | witness | h | second vector                  |
//   H MSM      | witness | h | buckets | scratch    | buffers |
//   the others | batch of witnesses | positions | buckets | scratch | buffers |
//
// Bases that are not resident stream through the two buffers. A dense witness that leaves no room
// for the vectors is on the card a window of rows at a time.
#pragma once

#include <array>

#include "backend/plan/chunks.h"
#include "backend/plan/msm_plan.h"
#include "groth16/backend.h"

namespace grotto::cuda {

// What a plan may spend on each purpose, in bytes.
struct Allowance {
  uint64_t workspace = 0;
  uint64_t witness_window = 0;  // Of field values.
  uint64_t resident = 0;
  uint64_t buffer = 0;  // Each of the two. Zero if all the bases are resident.
  uint64_t host_copy = 0;
  size_t batch = 1;  // In partitions.
};

struct SectionPlan {
  Section section;
  std::vector<Chunk> chunks;
  IndexRange resident;  // The first bases stay on the card.
  IndexRange copied;    // The next stream from pinned memory, and the rest from the file.
  MsmPlan msm;

  uint32_t base_count() const { return chunks.back().bases.end(); }
  uint64_t streamed_bytes() const { return (base_count() - resident.count) * point_size(section); }
};

struct MemoryPlan {
  static constexpr size_t kBuffers = 2;
  static constexpr size_t kRingPieces = 4;

  // In the order that they are given memory: H's bases are used the most.
  static constexpr std::array kSections{Section::h, Section::l, Section::a, Section::b_g2};

  std::array<SectionPlan, kSections.size()> sections;
  std::vector<RowWindow> row_windows;
  size_t batch;
  uint64_t buffer_size;
  uint64_t ring_piece_size;  // Of the pinned memory that witnesses and file contents cross through.
  Footprint footprint;

  // The quickest plan for the room, or the smallest there is if none fits. The room's device memory
  // includes `shared_workspace`, which other keys are using too.
  static MemoryPlan choose(const Circuit& circuit, const Tuning& tuning, const Room& room,
                           uint64_t shared_workspace = 0);

  static MemoryPlan within(const Circuit& circuit, const Tuning& tuning,
                           const Allowance& allowance);

  uint32_t widest_row_window() const;
  uint64_t streamed_bytes() const;
};

}  // namespace grotto::cuda
