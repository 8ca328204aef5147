#include <fmt/ranges.h>

#include "filecoin/porep/c1.h"

namespace grotto::porep {
namespace {

std::string write_bytes(const Bytes32& bytes) { return fmt::format("[{}]", fmt::join(bytes, ",")); }

std::string write_element(const Fr& element) { return write_bytes(element.to_bytes()); }

std::string write_array(const auto& items, const auto& write_item) {
  std::vector<std::string> texts;
  texts.reserve(std::size(items));
  for (const auto& item : items) texts.push_back(write_item(item));
  return fmt::format("[{}]", fmt::join(texts, ","));
}

std::string write_levels(const MerklePath& path, std::span<const Tree::Level> levels) {
  return fmt::format(R"({{"path":{}}})", write_array(levels, [&](const Tree::Level& level) {
                       return fmt::format(
                           R"({{"hashes":{},"index":{}}})",
                           write_array(level.siblings_in(path.siblings), write_element),
                           level.place_of(path.index));
                     }));
}

std::string write_merkle_proof(const MerkleProof& proof, const Tree& tree, unsigned tiers) {
  const auto levels = tree.levels();
  const size_t base = levels.size() - (tiers - 1);
  const auto some = [&](size_t first, size_t count) {
    return write_levels(proof.path, std::span(levels).subspan(first, count));
  };
  const std::string ends =
      fmt::format(R"("root":{},"leaf":{})", write_element(proof.root), write_element(proof.leaf));
  if (tiers == 1)
    return fmt::format(R"({{"data":{{"Single":{{{},"path":{}}}}}}})", ends, some(0, base));
  return fmt::format(R"({{"data":{{"{}":{{"base_proof":{},"sub_proof":{},{}{}}}}}}})",
                     tiers == 2 ? "Sub" : "Top", some(0, base), some(base, 1),
                     tiers == 2 ? "" : R"("top_proof":)" + some(base + 1, 1) + ",", ends);
}

std::string write_labelling(const ChallengeProof& proof, size_t layer) {
  const auto sources = label_sources(layer);
  std::vector<Fr> inputs(kLabelInputs);
  for (size_t i = 0; i < inputs.size(); ++i) {
    const LabelSource& source = sources[i % sources.size()];
    inputs[i] = proof.parents[source.parent].labels[source.layer];
  }
  return fmt::format(R"({{"parents":{},"layer_index":{},"node":{}}})",
                     write_array(inputs, write_element), layer + 1, proof.node);
}

std::string write_challenge(const ChallengeProof& proof, SectorSize size) {
  const auto write_column = [&](const Column& column) {
    return fmt::format(R"({{"column":{{"index":{},"rows":{},"_h":null}},"inclusion_proof":{}}})",
                       column.opening.path.index, write_array(column.labels, write_element),
                       write_merkle_proof(column.opening, size.replica_tree(), size.tiers()));
  };
  std::vector<std::string> labellings(Shape::of(size).layers);
  for (size_t layer = 0; layer < labellings.size(); ++layer)
    labellings[layer] = write_labelling(proof, layer);

  return fmt::format(R"({{"comm_d_proofs":{},"comm_r_last_proof":{},)"
                     R"("replica_column_proofs":{{"c_x":{},"drg_parents":{},"exp_parents":{}}},)"
                     R"("labeling_proofs":[{}],"encoding_proof":{}}})",
                     write_merkle_proof(proof.data, size.data_tree(), 1),
                     write_merkle_proof(proof.replica, size.replica_tree(), size.tiers()),
                     write_column(proof.column),
                     write_array(std::span(proof.parents).first<kDrgParents>(), write_column),
                     write_array(std::span(proof.parents).last<kExpanderParents>(), write_column),
                     fmt::join(labellings, ","), labellings.back());
}

}  // namespace

std::string write_c1(const C1& c1) {
  const SectorSize size = c1.type.size;
  const std::string partitions = write_array(c1.partitions, [&](const auto& challenges) {
    return write_array(challenges,
                       [&](const ChallengeProof& proof) { return write_challenge(proof, size); });
  });
  const std::string document =
      fmt::format(R"({{"registered_proof":"{}","vanilla_proofs":{{"{}":{}}},)"
                  R"("comm_r":{},"comm_d":{},"replica_id":{},"seed":{},"ticket":{}}})",
                  c1.type.name(), SealType{SealType::Family::v1_0, size}.name(), partitions,
                  write_element(c1.comm_r), write_element(c1.comm_d), write_element(c1.replica_id),
                  write_bytes(c1.seed), write_bytes(c1.ticket));
  return fmt::format(R"({{"SectorNum":{},"Phase1Out":"{}","SectorSize":{}}})",
                     c1.sector_number.value_or(0), to_base64(as_bytes(document)), size.bytes());
}

}  // namespace grotto::porep
