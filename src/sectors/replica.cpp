#include "sectors/replica.h"

#include "base/parallel.h"
#include "gadgets/poseidon.h"
#include "gadgets/poseidon_level.h"
#include "sectors/sector_file.h"

namespace grotto::sectors {
namespace {

constexpr size_t kArity = 8;
// Upstream's default is 2. Each further one multiplies what a challenge reads and hashes by 8.
constexpr unsigned kMostDiscardedLevels = 4;

uint64_t eight_to_the(unsigned exponent) { return uint64_t{1} << 3 * exponent; }
uint64_t nodes_in_top_levels(unsigned count) { return (eight_to_the(count) - 1) / (kArity - 1); }

// The replica's tree is 1, 8 or 16 base trees, each with a file. Their leaves are level 0.
struct Forest {
  explicit Forest(SectorSize size)
      : root_level(std::min(size.height() / 3, 9U)),
        tree_count(size.nodes() / eight_to_the(root_level)) {}

  size_t tree_of(uint64_t leaf) const { return leaf / eight_to_the(root_level); }

  std::filesystem::path path_of(const ReplicaFiles& files, size_t tree) const {
    return files.cache / (tree_count == 1 ? "sc-02-data-tree-r-last.dat"
                                          : fmt::format("sc-02-data-tree-r-last-{}.dat", tree));
  }

  // The sealer chose how many levels above the leaves to leave out, and only the size records that.
  unsigned first_stored_level(const SectorFile& file) const {
    for (unsigned level = 1; level <= std::min(root_level, kMostDiscardedLevels + 1); ++level) {
      if (file.size() == nodes_in_top_levels(root_level - level + 1) * kNodeSize) return level;
    }
    throw bad_input("{}: it has {} bytes, which is not the size of this sector's tree file",
                    file.name(), file.size());
  }

  unsigned root_level;
  size_t tree_count;
};

using Nodes = std::vector<Fr>;

// All that is read for one leaf.
struct LeafReading {
  uint64_t leaf = 0;
  unsigned first_stored_level = 0;
  Nodes span;                 // The leaves under its ancestor at that level.
  std::vector<Nodes> groups;  // For each level, its ancestor among that one's siblings.

  uint64_t span_size() const { return eight_to_the(first_stored_level); }
  uint64_t span_start() const { return leaf - leaf % span_size(); }
};

void read_stored_groups(const SectorFile& file, const Forest& forest, LeafReading& reading) {
  reading.first_stored_level = forest.first_stored_level(file);
  reading.groups.resize(forest.root_level);
  for (unsigned level = reading.first_stored_level; level < forest.root_level; ++level) {
    const unsigned levels_above = forest.root_level - level;
    const uint64_t level_start = file.size() / kNodeSize - nodes_in_top_levels(levels_above + 1);
    const uint64_t node = reading.leaf / eight_to_the(level) % eight_to_the(levels_above);
    reading.groups[level] = file.nodes(level_start + node - node % kArity, kArity);
  }
}

// Returns the base trees' roots.
Nodes read_tree_files(const ReplicaFiles& files, const Forest& forest,
                      std::span<LeafReading> readings, ReadWatch& watch) {
  Nodes roots;
  for (size_t tree = 0; tree < forest.tree_count; ++tree) {
    const SectorFile file(forest.path_of(files, tree), watch);
    forest.first_stored_level(file);
    roots.push_back(file.nodes(file.size() / kNodeSize - 1, 1)[0]);
    for (LeafReading& reading : readings) {
      if (forest.tree_of(reading.leaf) == tree) read_stored_groups(file, forest, reading);
    }
  }
  return roots;
}

Nodes group_around(const Nodes& level, size_t index) {
  const auto group = std::span(level).subspan(index - index % kArity, kArity);
  return {group.begin(), group.end()};
}

void hash_span(LeafReading& reading) {
  Nodes nodes = std::move(reading.span);
  for (unsigned level = 0; level < reading.first_stored_level; ++level) {
    if (level > 0) nodes = poseidon_parents(nodes);
    reading.groups[level] = group_around(nodes, reading.leaf / eight_to_the(level) % nodes.size());
  }
}

// The root, if the leaf's ancestor at `first_level` is as its group has it.
Fr climb_from(size_t first_level, const LeafReading& reading, const Tree& tree) {
  const std::vector<Tree::Level> levels = tree.levels();
  Fr node = poseidon(reading.groups[first_level]);
  for (size_t level = first_level + 1; level < levels.size(); ++level) {
    Nodes group = reading.groups[level];
    group[levels[level].place_of(reading.leaf)] = node;
    node = poseidon(group);
  }
  return node;
}

void check_path(const LeafReading& reading, const Tree& tree, const Fr& root,
                const ReplicaFiles& files) {
  const size_t stored = reading.first_stored_level;
  if (climb_from(stored - 1, reading, tree) == root) return;
  if (stored < reading.groups.size() && climb_from(stored, reading, tree) == root) {
    throw bad_input("{}: damaged: the {} from byte {} do not match its tree",
                    quote_whole(files.replica.native()),
                    format_size(reading.span_size() * kNodeSize), reading.span_start() * kNodeSize);
  }
  throw bad_input("{}: damaged, or another replica's: the path of leaf {} misses comm_r_last",
                  quote_whole(files.cache.native()), reading.leaf);
}

MerkleProof opening_of(const LeafReading& reading, const Tree& tree, const Fr& root) {
  MerkleProof proof{.root = root,
                    .leaf = reading.groups[0][reading.leaf % kArity],
                    .path = {.index = reading.leaf},
                    .height = tree.height};
  const std::vector<Tree::Level> levels = tree.levels();
  for (size_t level = 0; level < levels.size(); ++level) {
    for (size_t place = 0; place < levels[level].arity(); ++place) {
      if (place != levels[level].place_of(reading.leaf))
        proof.path.siblings.push_back(reading.groups[level][place]);
    }
  }
  return proof;
}

}  // namespace

void OpenedReplica::require_comm_r(const Fr& wanted, const ReplicaFiles& files) const {
  if (comm_r() == wanted) return;
  throw bad_input("{}: damaged, or another sector's: it does not hash to comm_r",
                  quote_whole((files.cache / "p_aux").native()));
}

OpenedReplica open_replica(const ReplicaFiles& files, SectorSize size,
                           std::span<const uint64_t> leaves, ReadWatch& watch) {
  const SectorFile replica(files.replica, watch);
  replica.require_size(size.bytes());
  const Nodes aux = SectorFile(files.cache / "p_aux", watch).nodes(0, 2);

  const Forest forest(size);
  std::vector<LeafReading> readings;
  for (const uint64_t leaf : leaves) readings.push_back({.leaf = leaf});
  const Nodes roots = read_tree_files(files, forest, readings, watch);
  for (const LeafReading& reading : readings)
    replica.prefetch(reading.span_start(), reading.span_size());
  for (LeafReading& reading : readings)
    reading.span = replica.nodes(reading.span_start(), reading.span_size());

  OpenedReplica opened{aux[0], aux[1], {}};
  watch.compute([&] {
    const Tree tree = size.replica_tree();
    const Nodes top_pair = roots.size() > kArity ? poseidon_parents(roots) : Nodes();
    const auto open = [&](size_t i) {
      LeafReading& reading = readings[i];
      hash_span(reading);
      if (roots.size() > 1)
        reading.groups.push_back(group_around(roots, forest.tree_of(reading.leaf)));
      if (!top_pair.empty()) reading.groups.push_back(top_pair);
      check_path(reading, tree, opened.comm_r_last, files);
      return opening_of(reading, tree, opened.comm_r_last);
    };
    // A WindowPoSt's many sectors fill the cores, but a WinningPoSt has only one.
    constexpr size_t kMostOnOneCore = 16;
    if (leaves.size() > kMostOnOneCore) {
      opened.openings = parallel_map(leaves.size(), open);
    } else {
      for (size_t i = 0; i < leaves.size(); ++i) opened.openings.push_back(open(i));
    }
  });
  return opened;
}

}  // namespace grotto::sectors
