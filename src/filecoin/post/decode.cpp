#include "filecoin/post/decode.h"

#include <fmt/ranges.h>

#include <map>

#include "base/error.h"
#include "base/parallel.h"
#include "filecoin/post/circuit.h"

namespace grotto::post {
namespace {

constexpr const char* kFixByMasking = "clear the top two bits of its last byte (AND it with 0x3f)";

// One sector of a request. A fault is kept rather than thrown, so that an operator hears of every
// bad sector at once and can retry without them.
struct Entry {
  std::string_view bincode;
  SectorProof proof;
  std::string fault;

  void attempt(const auto& step) {
    try {
      if (fault.empty()) step();
    } catch (const Error& error) {
      fault = fmt::format("sector {}: {}", proof.number, error.what());
    }
  }
};

// The chain takes the sectors in ascending order, once each.
std::vector<Entry> in_chain_order(const std::vector<std::string>& vanilla_proofs, size_t most) {
  if (vanilla_proofs.empty())
    throw bad_input("vanilla_proofs is empty: there is no sector to prove");
  std::map<uint64_t, Entry> by_number;
  for (size_t i = 0; i < vanilla_proofs.size(); ++i) {
    const std::string_view bincode = vanilla_proofs[i];
    const uint64_t number = in_context(fmt::format("vanilla proof {}", i), [&] {
      return load_little_endian<uint64_t>(ByteReader(as_bytes(bincode)).take(sizeof(uint64_t)));
    });
    const auto [place, is_new] =
        by_number.try_emplace(number, Entry{bincode, {.number = number}, {}});
    if (Entry& entry = place->second; !is_new && entry.bincode != bincode) {
      entry.attempt([] { throw bad_input("it was sent twice, with different proofs"); });
    }
    if (by_number.size() > most)
      throw bad_input("too many sectors: no partition holds more than {}", most);
  }
  std::vector<Entry> entries;
  entries.reserve(by_number.size());
  for (auto& [number, entry] : by_number) entries.push_back(std::move(entry));
  return entries;
}

// Witness generation would have found the sectors whose hashes are wrong. It will not run now, so
// they are looked for here.
void find_hash_faults(std::vector<Entry>& entries, const Tree& tree) {
  parallel_for(entries.size(), [&](size_t i) {
    auto& [bincode, proof, fault] = entries[i];
    if (!fault.empty()) return;
    if (proof.comm_r != replica_commitment(proof.comm_c, proof.comm_r_last)) {
      fault = proof.commitment_fault();
    } else if (!proof.paths_lead_to_root(tree)) {
      fault = proof.path_fault();
    }
  });
}

Error all_faults(const std::vector<Entry>& entries) {
  std::vector<std::string_view> faults;
  for (const Entry& entry : entries) {
    if (!entry.fault.empty()) faults.push_back(entry.fault);
  }
  return bad_input("{}", fmt::join(faults, "; "));
}

// Filecoin's actors clear the top two bits of PoSt randomness, so that it is a field element.
Bytes32 masked(Bytes32 randomness) {
  randomness.back() &= 0x3f;
  return randomness;
}

Error unmasked_randomness() {
  return bad_input("the randomness is not masked as the chain masks it").with_fix(kFixByMasking);
}

// When the request's randomness is at fault, every sector opens the wrong leaves, though all are
// sound. Naming them would have the operator look for bad disks.
void check_randomness(const std::vector<Entry>& entries, const PostType& type, const Fr& randomness,
                      uint32_t partition) {
  const Fr as_on_chain = decode_element(masked(randomness.to_bytes()), "randomness");
  size_t decoded = 0;
  for (size_t i = 0; i < entries.size(); ++i) {
    const SectorProof& proof = entries[i].proof;
    const auto opens = [&](const auto& leaves) {
      return std::ranges::equal(proof.openings, leaves, {},
                                [](const MerkleProof& opening) { return opening.path.index; });
    };
    const auto leaves = type.challenges(randomness, proof.number, partition, i);
    if (proof.openings.size() != leaves.size()) continue;  // No randomness would mend this proof.
    if (opens(leaves)) return;
    if (opens(type.challenges(as_on_chain, proof.number, partition, i)))
      throw unmasked_randomness();
    ++decoded;
  }
  if (decoded > 1) {
    throw bad_input(
        "none of the {} sectors opens the leaves that the randomness asks for, so the vanilla "
        "proofs were made for other randomness, or for another proof type or partition",
        decoded);
  }
}

std::vector<Fr> public_inputs(const CircuitId& id, std::span<const SectorProof> sectors) {
  std::vector<Fr> inputs;
  for (size_t index = 0; index < Shape::of(id).slots; ++index) {
    const Slot slot = slot_at(id, sectors, index);
    inputs.push_back(slot.sector.comm_r);
    // check_openings has held these to the challenges that the randomness gives.
    for (const MerkleProof& opening : slot.openings) inputs.emplace_back(opening.path.index);
  }
  return inputs;
}

}  // namespace

Fr decode_randomness(ByteView bytes, std::string_view what) {
  try {
    return decode_element(bytes, what);
  } catch (const Error& error) {
    throw bytes.size() == sizeof(Bytes32) ? error.with_fix(kFixByMasking) : error;
  }
}

Statement decode(const Request& request) {
  const auto family = PostType::family_of(request.kind, request.registered_proof);
  const Fr randomness = decode_randomness(as_bytes(request.randomness), "randomness");
  const PostType roomiest{family, SectorSize::of_height(30)};
  std::vector<Entry> entries = in_chain_order(request.vanilla_proofs, roomiest.most_sectors());
  parallel_for(entries.size(), [&](size_t i) {
    entries[i].attempt([&] { entries[i].proof = SectorProof::decode(entries[i].bincode); });
  });

  const auto is_sound = [](const Entry& entry) { return entry.fault.empty(); };
  const auto first = std::ranges::find_if(entries, is_sound);
  if (first == entries.end()) throw all_faults(entries);
  const PostType type{family, in_context(fmt::format("sector {}", first->proof.number), [&] {
                        return sector_size_of(request.registered_proof,
                                              first->proof.openings[0].height);
                      })};
  const CircuitId id = type.circuit();
  if (entries.size() > type.most_sectors()) {
    throw bad_input("too many sectors: {} were sent, and a {} partition holds {}", entries.size(),
                    id.name(), type.most_sectors());
  }

  const Tree tree = type.size.replica_tree();
  parallel_for(entries.size(), [&](size_t i) {
    const SectorProof& proof = entries[i].proof;
    entries[i].attempt([&] {
      proof.check_openings(tree,
                           type.challenges(randomness, proof.number, request.partition_index, i));
    });
  });
  if (!std::ranges::all_of(entries, is_sound)) {
    check_randomness(entries, type, randomness, request.partition_index);
    find_hash_faults(entries, tree);
    throw all_faults(entries);
  }

  const auto sectors = std::make_shared<std::vector<SectorProof>>();
  for (Entry& entry : entries) sectors->push_back(std::move(entry.proof));
  return {.circuit = id,
          .partitions = {{public_inputs(id, *sectors),
                          [id, sectors](Synthesizer& cs) { synthesize(cs, id, *sectors); }}},
          .size_in_bytes = request.payload_size(),
          .sector = window_or_winning<std::optional<uint64_t>>(request.kind, std::nullopt,
                                                               sectors->front().number)};
}

}  // namespace grotto::post
