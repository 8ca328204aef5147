// Challenges are numbered across partitions. None is ever node 0.
#pragma once

#include "algebra/fr.h"

namespace grotto::porep {

uint32_t interactive_challenge(uint64_t nodes, const Fr& replica_id, const Bytes32& seed,
                               uint32_t number);

// comm_r fixes a set of challenges at sealing time, and the seed later selects from it.
uint32_t synthetic_set_member(uint64_t nodes, const Fr& replica_id, const Fr& comm_r,
                              uint32_t member);
uint32_t synthetic_challenge(uint64_t nodes, const Fr& replica_id, const Fr& comm_r,
                             const Bytes32& seed, uint32_t number);

}  // namespace grotto::porep
