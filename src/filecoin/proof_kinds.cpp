#include "filecoin/proof_kinds.h"

#include "base/error.h"
#include "base/json/json.h"
#include "base/parallel.h"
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

uint64_t c1_decoding_memory(const Request& request) {
  const uint64_t payload = request.vanilla_proof.size();
  if (payload == 0) return 0;
  constexpr uint64_t kEmptyParsers = 64 * kKiB;
  // Phase1Out decodes to 3/4 of the payload, and the JSON parser may copy that twice.
  const uint64_t text = payload / 4 * 9;
  // The outline and the wrapper stay parsed, while each thread parses one challenge.
  const uint64_t parsed_at_once = std::min(payload, (thread_count() + 2) * JsonDocument::kLongest);
  // Ten bytes of text can make a 32-byte value, in a vector that has room for twice as many. The
  // proof type fixes how many values there are.
  const uint64_t values = std::min(7 * payload, 16 * kMiB);
  return kEmptyParsers + text + parsed_at_once * JsonDocument::kMostMemoryPerByte + values;
}

uint64_t bincode_decoding_memory(const Request& request) {
  if (request.vanilla_proofs.empty()) return 0;
  // Lists get room for the length that they claim. A WindowPoSt also has public inputs for every
  // slot of its partition, however few sectors it fills.
  const uint64_t fixed = by_kind(request.kind, {kMiB, kMiB, 4 * kMiB, kMiB});
  // A Merkle proof with no levels grows most: 76 bytes of bincode become 104.
  return fixed + request.payload_size() / 2 * 3;
}

struct KindFunctions {
  Synthesis (*blank_synthesis)(const CircuitId&);
  Statement (*decode)(const Request&);
  uint64_t (*decoding_memory)(const Request&);
  Request (*sample)(const CircuitId&, const SampleOptions&);
  size_t (*partitions)(SectorSize);
};

KindFunctions functions_of(ProofKind kind) {
  constexpr KindFunctions kPorep{
      porep::blank_synthesis, porep::decode, c1_decoding_memory, porep::sample,
      [](SectorSize size) -> size_t { return porep::Shape::of(size).partitions; }};
  constexpr KindFunctions kSnap{
      snap::blank_synthesis, snap::decode, bincode_decoding_memory, snap::sample,
      [](SectorSize size) -> size_t { return snap::Shape::of(size).partitions(); }};
  constexpr KindFunctions kPost{post::blank_synthesis, post::decode, bincode_decoding_memory,
                                post::sample, [](SectorSize /*size*/) -> size_t { return 1; }};
  return by_kind(kind, {kPorep, kSnap, kPost, kPost});
}

}  // namespace

Circuit compile_circuit(const CircuitId& id) {
  return compile(functions_of(id.kind).blank_synthesis(id));
}

size_t partitions_in_job(const CircuitId& id) { return functions_of(id.kind).partitions(id.size); }

Statement decode_request(const Request& request) {
  return functions_of(request.kind).decode(request);
}

uint64_t decoding_memory(const Request& request) {
  return functions_of(request.kind).decoding_memory(request);
}

Request make_sample(const CircuitId& id, const SampleOptions& options) {
  const bool has_many_sectors = by_kind(id.kind, {false, false, true, false});
  if (!has_many_sectors && (options.sectors || options.partition_index != 0)) {
    throw bad_input("only a WindowPoSt sample takes a number of sectors or a partition index");
  }
  const bool may_be_empty = by_kind(id.kind, {true, false, false, false});
  if (!may_be_empty && options.is_cc) {
    throw bad_input("only a PoRep sample can be of an empty (CC) sector");
  }
  const auto number = options.registered_proof;
  if (number && SectorSize::of_registered_proof(*number) != id.size) {
    throw bad_input("registered proof {} is not for {} sectors", *number, id.size.long_name());
  }
  return functions_of(id.kind).sample(id, options);
}

}  // namespace grotto
