#include "backend/plan/tuning.h"

#include <algorithm>
#include <array>
#include <bit>

#include "algebra/fr.h"
#include "base/bytes.h"

namespace grotto::cuda {
namespace {

struct TuningRow {
  unsigned architecture;
  uint32_t threads_per_multiprocessor;
  uint32_t affine_batch;
};

// Only Hopper's batch is measured. The others go by memory bandwidth: cards with HBM have enough
// for affine additions, and cards with GDDR have a third as much for each multiplier.
constexpr std::array<TuningRow, 7> kTuningTable{{
    {75, 1024, 0},     // RTX 20
    {80, 2048, 128},   // A100
    {86, 1536, 0},     // RTX 30, A4000, A5000
    {89, 1536, 0},     // RTX 40
    {90, 2048, 128},   // H100, H200
    {100, 2048, 128},  // B200
    {120, 1536, 0},    // RTX 50
}};

constexpr uint32_t kAdditionRegisters = 168;  // For each thread.
constexpr uint32_t kAdditionBlock = 128;
constexpr double kCyclesForAddition = 91;  // Of one multiprocessor, as measured on Hopper.
constexpr uint64_t kContextWithoutStacks = 300 * kMiB;

// Where few tiles fit on a multiprocessor, each needs more threads to keep it busy.
TileShape tile_for(const Card& card) {
  const uint64_t size = std::bit_floor(card.shared_bytes_per_block / sizeof(Fr));
  const uint64_t tiles = card.shared_bytes_per_multiprocessor / (size * sizeof(Fr));
  const uint64_t threads = std::bit_ceil(TileShape::kResidentThreads / tiles);
  return {static_cast<unsigned>(std::countr_zero(size)),
          static_cast<unsigned>(std::min<uint64_t>(threads, TileShape::kMostThreads))};
}

}  // namespace

Tuning Tuning::of(const Card& card) {
  TuningRow nearest = kTuningTable.front();
  for (const TuningRow& row : kTuningTable) {
    if (row.architecture <= card.architecture) nearest = row;
  }
  const uint32_t blocks = card.registers_per_multiprocessor / (kAdditionRegisters * kAdditionBlock);
  return {.resident_threads = blocks * kAdditionBlock * card.multiprocessors,
          .affine_batch = nearest.affine_batch,
          .context_bytes = kContextWithoutStacks +
                           kStackSize * card.multiprocessors * nearest.threads_per_multiprocessor,
          .tile = tile_for(card),
          .additions_per_second = 1e6 * card.megahertz * card.multiprocessors / kCyclesForAddition};
}

}  // namespace grotto::cuda
