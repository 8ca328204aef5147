#pragma once

#include "filecoin/request.h"
#include "filecoin/sampling.h"

namespace grotto::porep {

Request sample(const CircuitId& id, const SampleOptions& options);

}  // namespace grotto::porep
