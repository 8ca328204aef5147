// Hands a request or a circuit id to the code for its kind of proof.
#pragma once

#include "filecoin/request.h"
#include "filecoin/sampling.h"
#include "filecoin/statement.h"

namespace grotto {

Circuit compile_circuit(const CircuitId& id);

// How many partitions a request for this circuit has.
size_t partitions_in_job(const CircuitId& id);

// Checks all that can be checked cheaply. Merkle paths are left to witness generation, which has
// to hash them anyway.
Statement decode_request(const Request& request);

// An upper bound on the memory that decode_request takes, whatever the payload holds.
uint64_t decoding_memory(const Request& request);

// A valid request, made without sealing anything: only the opened paths exist.
Request make_sample(const CircuitId& id, const SampleOptions& options);

}  // namespace grotto
