#include "sectors/snap_vanilla.h"

#include "filecoin/snap/partition_proof.h"
#include "sectors/sector_file.h"

namespace grotto::sectors {
namespace {

// The whole binary tree over the new data, level by level from the leaves up.
class DataTreeFile {
 public:
  DataTreeFile(const UpdatedSector& sector, ReadWatch& watch)
      : file_(sector.new_files.cache / "sc-02-data-tree-d.dat", watch),
        tree_(sector.size.data_tree()),
        root_(sector.commitments.comm_d_new) {
    file_.require_size((2 * sector.size.nodes() - 1) * kNodeSize);
  }

  // `count` nodes of a level, from the one above `leaf` on.
  std::vector<Fr> nodes(unsigned level, uint64_t leaf, size_t count) const {
    const uint64_t twice_the_leaves = uint64_t{2} << tree_.height;
    return file_.nodes(twice_the_leaves - (twice_the_leaves >> level) + (leaf >> level), count);
  }

  MerkleProof open(uint64_t leaf) const {
    MerkleProof proof{root_, nodes(0, leaf, 1)[0], {.index = leaf}, tree_.height};
    for (unsigned level = 0; level < tree_.height; ++level)
      proof.path.siblings.push_back(nodes(level, leaf ^ uint64_t{1} << level, 1)[0]);
    if (!proof.leads_to_root(tree_)) {
      throw bad_input("{}: damaged, or of other data: the path of leaf {} misses comm_d",
                      file_.name(), leaf);
    }
    return proof;
  }

 private:
  SectorFile file_;
  Tree tree_;
  Fr root_;
};

std::string prove_partition(const UpdatedSector& sector, size_t partition, ReadWatch& watch) {
  const auto shape = snap::Shape::of(sector.size);
  const auto leaves = snap::derive_challenges(shape, sector.commitments.comm_r_new, partition);
  const OpenedReplica before = open_replica(sector.old_files, sector.size, leaves, watch);
  before.require_comm_r(sector.commitments.comm_r_old, sector.old_files);
  const OpenedReplica after = open_replica(sector.new_files, sector.size, leaves, watch);
  after.require_comm_r(sector.commitments.comm_r_new, sector.new_files);

  const DataTreeFile data(sector, watch);
  snap::PartitionProof proof{
      .comm_c = before.comm_c,
      .apex_leaves = data.nodes(shape.bits_below_apex(), partition << shape.drawn_bits(),
                                shape.apex_leaves())};
  for (size_t i = 0; i < leaves.size(); ++i)
    proof.challenges.push_back({before.openings[i], data.open(leaves[i]), after.openings[i]});
  return proof.encode(sector.size);
}

}  // namespace

std::vector<std::string> read_update_proofs(const UpdatedSector& sector, Readers& readers) {
  std::vector<Alternatives> reads;
  for (size_t k = 0; k < snap::Shape::of(sector.size).partitions(); ++k) {
    reads.push_back(
        {{"the sector's store", fmt::format("partition {}", k),
          [sector, k](ReadWatch& watch) { return prove_partition(sector, k, watch); }}});
  }
  std::vector<std::string> proofs;
  for (const ReadResult& result :
       readers.run(std::move(reads), Patience::of_one_try(readers.limit())))
    proofs.push_back(result.value_or_throw());
  return proofs;
}

}  // namespace grotto::sectors
