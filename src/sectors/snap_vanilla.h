#pragma once

#include "filecoin/snap/update.h"
#include "sectors/replica.h"

namespace grotto::sectors {

struct UpdatedSector {
  SectorSize size;
  snap::Commitments commitments;
  ReplicaFiles old_files;
  ReplicaFiles new_files;  // Its cache must still hold tree D, which finalizing deletes.
};

// Each partition's vanilla proof, in bincode. Throws bad_input, naming the file at fault.
std::vector<std::string> read_update_proofs(const UpdatedSector& sector, Readers& readers);

}  // namespace grotto::sectors
