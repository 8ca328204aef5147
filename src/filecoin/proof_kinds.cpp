#include "filecoin/proof_kinds.h"

#include "base/error.h"
#include "filecoin/porep/circuit.h"
#include "filecoin/porep/decode.h"
#include "filecoin/porep/sample.h"
#include "filecoin/post/circuit.h"
#include "filecoin/post/decode.h"
#include "filecoin/post/sample.h"
#include "filecoin/snap/circuit.h"
#include "filecoin/snap/decode.h"
#include "filecoin/snap/sample.h"

namespace grotto {
namespace {

struct KindFunctions {
  Synthesis (*blank_synthesis)(const CircuitId&);
  Statement (*decode)(const Request&);
  Request (*sample)(const CircuitId&, const SampleOptions&);
};

KindFunctions functions_of(ProofKind kind) {
  if (kind == ProofKind::porep) return {porep::blank_synthesis, porep::decode, porep::sample};
  if (kind == ProofKind::snap) return {snap::blank_synthesis, snap::decode, snap::sample};
  return {post::blank_synthesis, post::decode, post::sample};
}

}  // namespace

Circuit compile_circuit(const CircuitId& id) {
  return compile(functions_of(id.kind).blank_synthesis(id));
}

Statement decode_request(const Request& request) {
  return functions_of(request.kind).decode(request);
}

uint64_t decoding_memory(const Request& request) {
  // The JSON parser keeps 20 bytes for each short number. A true C1 is parsed a challenge at a time
  // and takes far less, but nothing is known of the payload yet.
  return request.payload_size() * (request.kind == ProofKind::porep ? 7 : 2);
}

Request make_sample(const CircuitId& id, const SampleOptions& options) {
  if (id.kind != ProofKind::wpost && (options.sectors || options.partition_index != 0)) {
    throw bad_input("only a WindowPoSt sample takes a number of sectors or a partition index");
  }
  const auto number = options.registered_proof;
  if (number && SectorSize::of_registered_proof(*number) != id.size) {
    throw bad_input("registered proof {} is not for {} sectors", *number, id.size.long_name());
  }
  return functions_of(id.kind).sample(id, options);
}

}  // namespace grotto
