// An input is a request's small fields, then its vanilla proofs with kSeparator between them.
#include "filecoin/post/decode.h"
#include "filecoin/post/sector_proof.h"
#include "filecoin/snap/decode.h"
#include "filecoin/snap/partition_proof.h"
#include "targets.h"

namespace grotto::fuzz {
namespace {

constexpr std::string_view kSeparator = "<next>";

std::string take_element(ByteReader& reader) {
  return std::string(as_text(reader.take(sizeof(Bytes32))));
}

std::vector<std::string> take_proofs(ByteReader& reader) {
  std::string_view rest = as_text(reader.take(reader.remaining()));
  std::vector<std::string> proofs;
  while (!rest.empty()) {
    proofs.emplace_back(rest.substr(0, rest.find(kSeparator)));
    rest.remove_prefix(std::min(rest.size(), proofs.back().size() + kSeparator.size()));
  }
  return proofs;
}

template <class Vanilla>
void check_request(Request request, Statement (*decode)(const Request&)) {
  const auto statement = attempt([&] { return decode(request); });
  if (!statement) return;
  for (std::string& proof : request.vanilla_proofs)
    proof = Vanilla::decode(proof).encode(statement->circuit.size);
  require(std::ranges::equal(decode(request).partitions, statement->partitions, {},
                             &Partition::public_inputs, &Partition::public_inputs),
          "vanilla proofs mean the same when written out again");
}

}  // namespace

void post_request(std::string_view input) {
  if (input.size() < 3 + sizeof(Bytes32)) return;
  ByteReader reader(as_bytes(input));
  const ByteView numbers = reader.take(3);
  Request request{.kind = numbers[0] != 0 ? ProofKind::winning : ProofKind::wpost,
                  .registered_proof = numbers[1],
                  .randomness = take_element(reader),
                  .partition_index = numbers[2]};
  request.vanilla_proofs = take_proofs(reader);
  check_request<post::SectorProof>(std::move(request), post::decode);
}

void snap_request(std::string_view input) {
  if (input.size() < 1 + 3 * sizeof(Bytes32)) return;
  ByteReader reader(as_bytes(input));
  Request request{.kind = ProofKind::snap,
                  .registered_proof = reader.take(1)[0],
                  .comm_r_old = take_element(reader),
                  .comm_r_new = take_element(reader),
                  .comm_d_new = take_element(reader)};
  request.vanilla_proofs = take_proofs(reader);
  check_request<snap::PartitionProof>(std::move(request), snap::decode);
}

}  // namespace grotto::fuzz
