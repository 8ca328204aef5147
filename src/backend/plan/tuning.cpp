#include "backend/plan/tuning.h"

#include <array>

#include "base/bytes.h"

namespace grotto::cuda {
namespace {

struct TuningRow {
  unsigned architecture;
  uint32_t threads_per_multiprocessor;
  Additions additions;
};

// The additions here are those to expect, until the card has timed them. Cards with HBM have enough
// memory bandwidth for affine ones, and cards with GDDR have a third as much for each multiplier.
constexpr std::array<TuningRow, 7> kTuningTable{{
    {75, 1024, Additions::xyzz},     // RTX 20
    {80, 2048, Additions::affine},   // A100
    {86, 1536, Additions::xyzz},     // RTX 30, A4000, A5000
    {89, 1536, Additions::xyzz},     // RTX 40
    {90, 2048, Additions::affine},   // H100, H200
    {100, 2048, Additions::affine},  // B200
    {120, 1536, Additions::xyzz},    // RTX 50
}};

constexpr uint32_t kAdditionRegisters = 168;  // For each thread.
constexpr uint32_t kAdditionBlock = 128;
constexpr double kCyclesForAddition = 84;  // Of one multiprocessor, as measured on Hopper.
constexpr uint64_t kContextWithoutStacks = 300 * kMiB;

}  // namespace

Tuning Tuning::of(const Card& card) {
  TuningRow nearest = kTuningTable.front();
  for (const TuningRow& row : kTuningTable) {
    if (row.architecture <= card.architecture) nearest = row;
  }
  const uint32_t blocks = card.registers_per_multiprocessor / (kAdditionRegisters * kAdditionBlock);
  return {.resident_threads = blocks * kAdditionBlock * card.multiprocessors,
          .additions = nearest.additions,
          .context_bytes = kContextWithoutStacks +
                           kStackSize * card.multiprocessors * nearest.threads_per_multiprocessor,
          .additions_per_second = 1e6 * card.megahertz * card.multiprocessors / kCyclesForAddition};
}

}  // namespace grotto::cuda
