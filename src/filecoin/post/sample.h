#pragma once

#include "filecoin/request.h"
#include "filecoin/sampling.h"

namespace grotto::post {

Request sample(const CircuitId& id, const SampleOptions& options);

}  // namespace grotto::post
