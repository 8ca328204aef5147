#include "base/error.h"
#include "base/json/json_fault.h"
#include "base/json/json_outline.h"
#include "base/parallel.h"
#include "filecoin/porep/c1.h"

namespace grotto::porep {
namespace {

Fr read_element(const Json& json) {
  // Before late 2021, Poseidon values were written as four 64-bit limbs.
  Fr::Limbs limbs{};
  if (json.size() != limbs.size()) return decode_element(json.bytes32(), json.key());
  std::ranges::transform(json.items(limbs.size()), limbs.begin(), &Json::integer);
  return decode_element(std::bit_cast<Bytes32>(limbs), json.key());
}

void read_levels(const Json& json, size_t count, MerkleProof& proof) {
  for (const Json& level : json["path"].items(count)) {
    const Json hashes = level["hashes"];
    proof.add_level(hashes.size(), level["index"].integer());
    for (const Json& hash : hashes.items(hashes.size()))
      proof.path.siblings.push_back(read_element(hash));
  }
}

MerkleProof read_merkle_proof(const Json& json, const Tree& tree, unsigned tiers) {
  return in_context(json.key(), [&] {
    const Json body = json["data"][std::array{"Single", "Sub", "Top"}.at(tiers - 1)];
    MerkleProof proof{.root = read_element(body["root"]), .leaf = read_element(body["leaf"])};
    read_levels(body[tiers == 1 ? "path" : "base_proof"], tree.levels().size() - (tiers - 1),
                proof);
    if (tiers > 1) read_levels(body["sub_proof"], 1, proof);
    if (tiers > 2) read_levels(body["top_proof"], 1, proof);
    proof.check_shape(tree);
    return proof;
  });
}

Column read_column(const Json& json, SectorSize size) {
  return in_context(json.key(), [&] {
    Column column{
        .opening = read_merkle_proof(json["inclusion_proof"], size.replica_tree(), size.tiers())};
    for (const Json& label : json["column"]["rows"].items(Shape::of(size).layers)) {
      column.labels.push_back(read_element(label));
    }
    return column;
  });
}

ChallengeProof read_challenge(const Json& json, SectorSize size) {
  const Json columns = json["replica_column_proofs"];
  ChallengeProof proof{
      .node = json["labeling_proofs"].items(Shape::of(size).layers)[0]["node"].integer(),
      .data = read_merkle_proof(json["comm_d_proofs"], size.data_tree(), 1),
      .replica = read_merkle_proof(json["comm_r_last_proof"], size.replica_tree(), size.tiers()),
      .column = read_column(columns["c_x"], size)};
  const auto read_parent = [&](const Json& parent) { return read_column(parent, size); };
  std::ranges::transform(columns["drg_parents"].items(kDrgParents), proof.parents.begin(),
                         read_parent);
  std::ranges::transform(columns["exp_parents"].items(kExpanderParents),
                         &proof.parents[kDrgParents], read_parent);
  return proof;
}

std::vector<ChallengeProof> read_partition(const JsonOutline& outline, const Json& json, size_t k,
                                           SectorSize size) {
  const size_t count = Shape::of(size).challenges;
  if (json.size() != count) {
    throw bad_input("partition {} has {} challenges, not {}", k, json.size(), count);
  }
  const std::vector<Json> challenges = json.items(count);
  return parallel_map(count, [&](size_t i) {
    return in_context(fmt::format("partition {}, challenge {}", k, i),
                      [&] { return read_challenge(outline.open(challenges[i]).root(), size); });
  });
}

C1 read_document(const JsonOutline& outline) {
  const Json json = outline.root();
  const SealType type = SealType::of_name(json["registered_proof"].text());
  if (type.family == SealType::Family::non_interactive) {
    throw Error(Cause::unsupported, "non-interactive PoRep ({}) is not supported", type.name());
  }
  C1 c1{.type = type,
        .replica_id = read_element(json["replica_id"]),
        .comm_d = read_element(json["comm_d"]),
        .comm_r = read_element(json["comm_r"]),
        .seed = json["seed"].bytes32(),
        .ticket = json["ticket"].bytes32()};

  // Upstream files the proofs under the V1 name for their sector size, whatever their real type.
  const Json partitions =
      json["vanilla_proofs"][SealType{SealType::Family::v1_0, type.size}.name()];
  const Shape shape = Shape::of(type.size);
  if (partitions.size() != shape.partitions) {
    throw bad_input("{} takes {} partitions, not {}", type.name(), shape.partitions,
                    partitions.size());
  }
  const std::vector<Json> items = partitions.items(shape.partitions);
  c1.partitions = parallel_map(
      items.size(), [&](size_t k) { return read_partition(outline, items[k], k, type.size); });
  return c1;
}

C1 read_any_wrapping(std::string_view json) {
  const JsonSlice whole(json);
  const JsonObject root(whole);

  if (const auto encoded = root.find("Phase1Out")) {
    const JsonDocument wrapper(root.without({encoded->key()}));
    const auto text = in_context(encoded->key(), [&] { return encoded->base64(); });
    C1 c1 = read_document(
        in_context(encoded->key(), [&] { return JsonOutline(JsonSlice(as_text(text))); }));
    if (const auto sector = wrapper.root().find("SectorNum")) c1.sector_number = sector->integer();
    if (const auto address = wrapper.root().find("Miner")) {
      if (const auto miner = miner_of_address(address->text())) c1.prover_id = prover_id_of(*miner);
    }
    return c1;
  }

  if (const auto inner = root.find("c1out")) {
    const JsonDocument wrapper(root.without({inner->key()}));
    C1 c1 = read_document(JsonOutline(*inner));
    if (const auto sector = wrapper.root().find("sector_id")) c1.sector_number = sector->integer();
    if (const auto prover = wrapper.root().find("prover_id")) c1.prover_id = prover->bytes32();
    return c1;
  }

  if (!root.find("registered_proof")) {
    throw bad_input(
        "neither a request (proofKind) nor a C1 output (Phase1Out, c1out or registered_proof)");
  }
  return read_document(JsonOutline(whole));
}

}  // namespace

C1 read_c1(std::string_view json) {
  return locating_json_faults(json, [&] { return read_any_wrapping(json); });
}

}  // namespace grotto::porep
