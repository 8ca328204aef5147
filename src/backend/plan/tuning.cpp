#include "backend/plan/tuning.h"

#include <array>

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

constexpr uint32_t kAdditionThreads = 384;  // On a multiprocessor, at 168 registers each.
constexpr uint64_t kContextWithoutStacks = 300 * kMiB;

}  // namespace

Tuning Tuning::of(unsigned architecture, unsigned multiprocessors) {
  TuningRow nearest = kTuningTable.front();
  for (const TuningRow& row : kTuningTable) {
    if (row.architecture <= architecture) nearest = row;
  }
  return {
      kAdditionThreads * multiprocessors, nearest.affine_batch,
      kContextWithoutStacks + kStackSize * multiprocessors * nearest.threads_per_multiprocessor};
}

}  // namespace grotto::cuda
