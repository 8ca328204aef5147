// The kernels that take witnesses through a key, in the order that they are queued.
#pragma once

#include "backend/cuda/base_feed.h"
#include "backend/cuda/derivative.h"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/stage_clock.h"
#include "backend/cuda/workspace.h"

namespace grotto::cuda {

// Pinned memory for what the kernels of one call leave to the host.
class RawSums {
 public:
  explicit RawSums(size_t batch) : folded_(kSumCount * batch) {}

  template <class Group>
  FoldedBuckets<Group>& of(const KeySection& section, size_t member) const {
    return reinterpret_cast<FoldedBuckets<Group>&>(
        folded_[member * kSumCount + static_cast<size_t>(section.sum)]);
  }

  BadPoints& bad_points() const { return bad_points_[0]; }
  ChangedRows::Counts& changed_rows() const { return changed_rows_[0]; }

 private:
  PinnedArray<FoldedBuckets<G2>> folded_;  // Each place has room for either group's.
  PinnedArray<BadPoints> bad_points_{1};
  PinnedArray<ChangedRows::Counts> changed_rows_{1};
};

// What one call of a loaded key works with.
struct Pipeline {
  const BaseStore& store;
  const Workspace::Lease& workspace;
  Transfer& transfer;
  BaseFeed& feed;
  StageClock& clock;
  const RawSums& sums;
  const Checkpoint& checkpoint;

  void queue_quotient_sum(const SharedWitness& witness) const;
  void queue_witness_sums(WitnessBatch batch) const;

 private:
  void place_first_witness(const SharedWitness& witness, const DeviceWitness& place) const;

  // These two fill `memory.h`, one for each form of key.
  void queue_scalars(const QuotientNtts& ntts, const QuotientMemory& memory,
                     const ForEachBand& for_each_band) const;
  void queue_scalars(const DerivativeTables& tables, const QuotientMemory& memory,
                     const ForEachBand& for_each_band) const;
  MsmTerms queue_terms(const QuotientMemory& memory, const MsmMemory& msm, size_t chunk) const;

  template <class Group>
  void queue_section(Arena arena, const SectionPlan& section,
                     std::span<const DeviceWitness> batch) const;
};

void upload(Transfer& transfer, const ProvingKey& key, const KeyTables& tables);

// The host's part, once the queued work is over.
Point<G1> combine_quotient_sum(const BaseStore& store, const RawSums& sums);
std::vector<WitnessSums> combine_witness_sums(const MemoryPlan& plan, const RawSums& sums,
                                              size_t batch_size);

}  // namespace grotto::cuda
