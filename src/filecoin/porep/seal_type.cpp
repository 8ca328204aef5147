#include "filecoin/porep/seal_type.h"

#include <charconv>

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

std::optional<uint64_t> miner_of_prover_id(const Bytes32& id) {
  uint64_t miner = 0;
  for (size_t i = 0; 7 * i < 64; ++i) miner |= uint64_t{id[i] & 0x7fU} << (7 * i);
  return prover_id_of(miner) == id ? std::optional(miner) : std::nullopt;
}

std::optional<uint64_t> miner_of_address(std::string_view address) {
  if (!address.starts_with("f0") && !address.starts_with("t0")) return std::nullopt;
  uint64_t miner = 0;
  const auto [end, failure] = std::from_chars(address.begin() + 2, address.end(), miner);
  return failure == std::errc() && end == address.end() ? std::optional(miner) : std::nullopt;
}

Fr derive_replica_id(const SealType& type, const Bytes32& prover_id, uint64_t sector_number,
                     const Bytes32& ticket, const Fr& comm_d) {
  return Fr::from_digest(
      sha256({prover_id, big_endian(sector_number), ticket, comm_d.to_bytes(), type.porep_id()}));
}

}  // namespace grotto::porep
