#pragma once

#include "backend/cuda/msm/msm.h"
#include "backend/plan/changed_rows.h"
#include "groth16/backend.h"

namespace grotto::cuda {

// Pinned memory for what the kernels of one call leave to the host.
class RawSums {
 public:
  explicit RawSums(size_t batch) : folded_(kSumCount * std::max(batch, ChangedRuns::kMostRounds)) {}

  // There are kSumCount MSMs, each with a result for every member of the batch.
  template <class Group>
  FoldedBuckets<Group>& of(size_t msm, size_t member) const {
    return reinterpret_cast<FoldedBuckets<Group>&>(folded_[member * kSumCount + msm]);
  }

  // Adds the results of one MSM over a witness section to the batch's sums.
  void add_to(std::span<WitnessSums> batch, size_t msm, const KeySection& section,
              const MsmRecipe& recipe) const {
    section.in_its_group([&]<class Group>(Group) {
      for (size_t i = 0; i < batch.size(); ++i)
        batch[i].add(section.sum, Msm<Group>::combine(recipe, of<Group>(msm, i)));
    });
  }

  BadPoints& bad_points() const { return bad_points_[0]; }

 private:
  PinnedArray<FoldedBuckets<G2>> folded_;  // Each place has room for either group's.
  PinnedArray<BadPoints> bad_points_{1};
};

}  // namespace grotto::cuda
