#pragma once

#include "backend/cuda/base_store.h"
#include "backend/cuda/msm/msm.h"
#include "backend/cuda/quotient.h"
#include "backend/cuda/stage_clock.h"

namespace grotto::cuda {

// Pinned memory for what the kernels of one evaluation leave to the host.
struct RawSums {
  PinnedArray<FoldedBuckets<G1>> h{1};
  PinnedArray<FoldedBuckets<G1>> l;
  PinnedArray<FoldedBuckets<G1>> a;
  PinnedArray<FoldedBuckets<G2>> b;
  PinnedArray<PointDecoder::Findings> findings{1};

  explicit RawSums(size_t batch) : l(batch), a(batch), b(batch) {}
};

// A circuit's tables on the card, and the kernels that take witnesses through its key.
class Pipeline {
 public:
  // What one evaluation works with.
  struct Run {
    DeviceSpan<uint8_t> workspace;
    const Lanes& lanes;
    Transfer& transfer;
    BaseStore::Feed& feed;
    StageClock& clock;
    const RawSums& sums;
  };

  Pipeline(Arena& arena, const Circuit& circuit, const MemoryPlan& plan);

  void upload(Transfer& transfer) const;

  // Queues the kernels for the quotient of `witness`, and then for the sums over each of `batch`.
  void queue(const Run& run, const Witness& witness, WitnessBatch batch) const;

  Evaluation combine(const RawSums& sums, size_t batch_size) const;

 private:
  // A section whose scalars are witness values.
  template <class Group>
  struct Query {
    const SectionPlan& plan;
    DeviceIndexSet with_bases;
    Msm<Group> msm{plan.msm};
  };

  void queue_quotient_sum(const Run& run, const Witness& witness) const;

  template <class Group>
  void queue_query(const Run& run, Arena arena, const Query<Group>& query,
                   std::span<const DeviceWitness> batch,
                   const PinnedArray<FoldedBuckets<Group>>& sums) const;

  const Circuit& circuit_;
  const MemoryPlan& plan_;
  DeviceCircuit rows_;
  Quotient quotient_;
  Msm<G1> h_msm_;
  Query<G1> l_;
  Query<G1> a_;
  Query<G2> b_;
};

}  // namespace grotto::cuda
