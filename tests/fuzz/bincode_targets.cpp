// An input is a request's small fields, then its vanilla proofs with kSeparator between them.
#include <random>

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

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t capacity);

// Left to itself, libFuzzer seldom puts a count just past its limit. So one change in four moves a
// small 64-bit integer by one, where the input has any.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t capacity,
                                          unsigned seed) {
  std::minstd_rand random(seed);
  if (size == 0 || random() % 4 != 0) return LLVMFuzzerMutate(data, size, capacity);
  const std::string_view text = grotto::as_text({data, size});
  const size_t zeros = text.find(std::string(sizeof(uint64_t) - 1, '\0'), 1 + random() % size);
  if (zeros == std::string_view::npos) return LLVMFuzzerMutate(data, size, capacity);
  // A run of zeros can hold the end of one integer and the start of the next.
  const size_t next = text.find_first_not_of('\0', zeros);
  data[random() % 2 == 0 && next < size ? next : zeros - 1] += random() % 2 == 0 ? 1 : -1;
  return size;
}
