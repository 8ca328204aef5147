#pragma once

#include <functional>

#include "backend/cuda/msm/msm.h"
#include "backend/cuda/quotient.h"
#include "groth16/backend.h"

namespace grotto::cuda {

// What the kernels of one proof leave for the host.
struct RawSums {
  template <class Group>
  struct OfSection {
    std::array<Xyzz<Group>, Msm<Group>::kMostSums> under_fields;
    Xyzz<Group> under_bits;
  };

  OfSection<G1> h;
  OfSection<G1> l;
  OfSection<G1> a;
  OfSection<G2> b;
};

// A key's place in device memory, and the kernels that take a witness through it. The stages
// overlay the same memory, so only one proof may run at a time.
class KeyPipeline {
 public:
  // Called as each stage has been queued.
  using StageQueued = std::function<void(std::string_view stage)>;

  KeyPipeline(Arena& arena, const Circuit& circuit, size_t msm_scratch_limit);

  void upload(Transfer& transfer, const KeyFile& file, const Progress& progress) const;

  // Queues a proof's kernels, which use up the witness, and the copy of their sums to `result`.
  void run(const Stream& stream, const DeviceWitness& witness, RawSums& result,
           const StageQueued& queued) const;

  KeySums combine(const RawSums& sums) const;

 private:
  // A section whose scalars are witness values.
  template <class Group>
  struct Query {
    Section section;
    DeviceSpan<Affine<Group>> bases;
    DeviceIndexSet with_bases;
    Msm<Group> msm;
    MaskedSum<Group> masked_sum;
    DeviceSpan<Xyzz<Group>> sums;  // A RawSums::OfSection.

    Query(Arena& arena, const Circuit& circuit, Section section, size_t scratch_limit);
    size_t scratch_size() const { return std::max(msm.scratch_size(), masked_sum.scratch_size()); }
  };

  template <class Group>
  void run_query(const Stream& stream, const Query<Group>& query, const DeviceWitness& witness,
                 RawSums::OfSection<Group>& result) const;

  const Circuit& circuit_;
  DeviceCircuit rows_;
  Quotient quotient_;
  DeviceSpan<Affine<G1>> h_bases_;
  Msm<G1> h_msm_;
  DeviceSpan<Xyzz<G1>> h_sums_;
  Query<G1> l_;
  Query<G1> a_;
  Query<G2> b_;

  DeviceSpan<Fr> h_;
  DeviceSpan<uint32_t> positions_;
  DeviceSpan<uint8_t> scratch_;  // The quotient's second vector, then each MSM's scratch.
};

}  // namespace grotto::cuda
