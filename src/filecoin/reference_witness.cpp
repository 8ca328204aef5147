#include "filecoin/reference_witness.h"

#include "base/error.h"
#include "filecoin/proof_kinds.h"

namespace grotto {

void require_derived_key(const CircuitId& id) {
  if (!has_derived_key(id.kind)) {
    throw bad_input("{} has no derived key: only PoRep and SnapDeals gain from one", id.name());
  }
}

Witness reference_witness(const CircuitId& id, const Circuit& circuit) {
  require_derived_key(id);
  const bool has_empty_sectors = by_kind(id.kind, {true, false, false, false});
  if (!has_empty_sectors) return blank_witness(circuit);

  // Every empty sector has the same data tree, so its hashes cancel against this one's. The seed is
  // one that no benchmark uses, since the reference itself would be proved in no time.
  constexpr uint64_t kSeed = 0x7265666572656e63;
  return sample_witness(id, circuit, {.seed = kSeed, .is_cc = true});
}

Witness sample_witness(const CircuitId& id, const Circuit& circuit, const SampleOptions& options) {
  const Statement statement = decode_request(make_sample(id, options));
  return generate_witness(circuit, statement.partitions.front().synthesis);
}

Witness blank_witness(const Circuit& circuit) {
  Witness witness(circuit);
  witness.fields[0] = Fr::one();
  return witness;
}

}  // namespace grotto
