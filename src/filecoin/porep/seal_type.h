#pragma once

#include <string>

#include "filecoin/circuit_id.h"

namespace grotto::porep {

struct Shape {
  size_t layers;
  size_t partitions;
  size_t challenges;  // In each partition.

  static Shape of(SectorSize size) {
    return size.is_for_production() ? Shape{11, 10, 18} : Shape{2, 1, 2};
  }
};

// A registered seal proof. All the families of one size share a circuit; they differ in the graph
// and in how challenges are drawn.
struct SealType {
  enum class Family : uint8_t { v1_0, v1_1, synthetic, non_interactive };

  Family family;
  SectorSize size;

  static SealType of_number(uint64_t number);
  static SealType of_name(std::string_view name);

  uint64_t number() const {
    return static_cast<uint64_t>(family) * SectorSize::kCount + size.index();
  }
  std::string name() const;  // "StackedDrg32GiBV1_1"
  Bytes32 porep_id() const { return std::bit_cast<Bytes32>(Fr::Limbs{number(), 0, 0, 0}); }
};

Bytes32 prover_id_of(uint64_t miner_id);
std::optional<uint64_t> miner_of_prover_id(const Bytes32& id);

// The miner behind an ID address, such as "f01000". Other addresses do not show it.
std::optional<uint64_t> miner_of_address(std::string_view address);

Fr derive_replica_id(const SealType& type, const Bytes32& prover_id, uint64_t sector_number,
                     const Bytes32& ticket, const Fr& comm_d);

}  // namespace grotto::porep
