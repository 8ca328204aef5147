#pragma once

#include "backend/cuda/transfer.h"
#include "base/progress.h"
#include "groth16/key_file.h"

namespace grotto::cuda {

// Uploads a section of the file as it is, then decodes it in place and checks that every point is
// on the curve. `flag` is one word of scratch memory.
template <class Group>
void load_bases(Transfer& transfer, const KeyFile& file, Section section,
                DeviceSpan<Affine<Group>> bases, DeviceSpan<uint32_t> flag,
                const Progress& progress);

}  // namespace grotto::cuda
