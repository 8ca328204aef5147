// The sections of a key in host memory, and how each is multiplied by a witness.
#pragma once

#include "backend/cpu/quotient.h"
#include "groth16/proving_key.h"

namespace grotto::cpu {

inline constexpr size_t kPointsPerStep = 1 << 18;  // Between two reports of progress.

using Advance = std::function<void(uint64_t bytes_read)>;

// A section whose scalars are witness values.
template <class Group>
class WitnessBases {
 public:
  WitnessBases(const ProvingKey& key, const KeySection& section, const Advance& advance);

  const KeySection& section() const { return section_; }
  Point<Group> multiply(const Circuit& circuit, const Witness& witness) const;

 private:
  const KeySection& section_;
  LargeArray<Affine<Group>> bases_;
};

// The section whose scalars come from the rows: a plain key's H, or a derived key's G.
class QuotientBases {
 public:
  virtual ~QuotientBases() = default;

  virtual LargeArray<Fr> scalars_for(RowValues rows) const = 0;
  virtual Point<G1> multiply(std::span<Fr> scalars) const = 0;  // It may reorder them.
};

std::unique_ptr<QuotientBases> read_quotient_bases(const ProvingKey& key, const Advance& advance);

}  // namespace grotto::cpu
