#pragma once

#include "backend/cuda/keys/base_feed.h"

namespace grotto::cuda {

// The gaps in the host's copy among these bases, those that matter most first.
std::vector<HostCopy::Piece> gaps_in_copy(const BaseStore& store, CopyExtent extent);

// Fills them, until `most_bytes` have been added. Resident bases come from the card, and the others
// from the files. It leaves the workspace alone, so proofs go on meanwhile. Returns a warning if
// the host would not give or pin the memory.
std::optional<std::string> fill_copy(const BaseStore& store, CopyExtent extent, uint64_t most_bytes,
                                     const Progress& progress);

}  // namespace grotto::cuda
