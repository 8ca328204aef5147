#include "filecoin/porep/seal_type.h"

#include "base/crypto.h"
#include "base/error.h"

namespace grotto::porep {
namespace {

constexpr std::array<std::string_view, 4> kFamilySuffixes{"V1", "V1_1", "V1_1_Feat_SyntheticPoRep",
                                                          "V1_2_Feat_NonInteractivePoRep"};
constexpr uint64_t kTypeCount = kFamilySuffixes.size() * SectorSize::kCount;

}  // namespace

SealType SealType::of_number(uint64_t number) {
  if (number >= kTypeCount) throw bad_input("{} is not a registered seal proof", number);
  return {static_cast<Family>(number / SectorSize::kCount),
          SectorSize::of_registered_proof(number)};
}

SealType SealType::of_name(std::string_view name) {
  for (uint64_t number = 0; number < kTypeCount; ++number) {
    if (of_number(number).name() == name) return of_number(number);
  }
  throw bad_input("{} is not a registered seal proof", quote(name));
}

std::string SealType::name() const {
  return fmt::format("StackedDrg{}{}", size.long_name(),
                     kFamilySuffixes[static_cast<size_t>(family)]);
}

// Unsigned LEB128, padded with zeros.
Bytes32 prover_id_of(uint64_t miner_id) {
  Bytes32 id{};
  for (size_t i = 0; miner_id != 0; ++i, miner_id >>= 7) {
    id[i] = (miner_id & 0x7f) | (miner_id > 0x7f ? 0x80 : 0);
  }
  return id;
}

Fr derive_replica_id(const SealType& type, const Bytes32& prover_id, uint64_t sector_number,
                     const Bytes32& ticket, const Fr& comm_d) {
  return Fr::from_digest(
      sha256({prover_id, big_endian(sector_number), ticket, comm_d.to_bytes(), type.porep_id()}));
}

}  // namespace grotto::porep
