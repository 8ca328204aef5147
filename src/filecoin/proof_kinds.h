// The one place that knows all four kinds of proof.
#pragma once

#include "filecoin/request.h"
#include "filecoin/sampling.h"
#include "filecoin/statement.h"

namespace grotto {

Circuit compile_circuit(const CircuitId& id);

// Checks all that can be checked cheaply. Merkle paths are left to witness generation, which has
// to hash them anyway.
Statement decode_request(const Request& request);

// Roughly the most that decode_request allocates.
uint64_t decoding_memory(const Request& request);

// A valid request, made without sealing anything: only the opened paths exist.
Request make_sample(const CircuitId& id, const SampleOptions& options);

}  // namespace grotto
