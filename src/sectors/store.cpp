#include "sectors/store.h"

#include <random>
#include <regex>

#include "sectors/sector_file.h"

namespace grotto::sectors {
namespace {

namespace fs = std::filesystem;

struct FolderNames {
  std::string_view replicas;
  std::string_view caches;

  static FolderNames of(bool is_updated) {
    return is_updated ? FolderNames{"update", "update-cache"} : FolderNames{"sealed", "cache"};
  }
};

// Returns whether the folder exists.
bool list_folder(const fs::path& folder, bool is_updated, std::set<StoredSector>& into,
                 ReadWatch& watch) {
  const std::regex pattern(R"(s-t0([1-9]\d{0,18}|0)-([1-9]\d{0,18}|0))");
  const std::string name = quote_whole(folder.native());
  std::error_code failure;
  watch.waiting_for(name);
  for (fs::directory_iterator entry(folder, failure), end; entry != end; entry.increment(failure)) {
    watch.waiting_for(name);
    const std::string file_name = entry->path().filename();
    if (std::smatch match; std::regex_match(file_name, match, pattern))
      into.insert({std::stoull(match[1]), std::stoull(match[2]), is_updated});
  }
  if (failure && failure != std::errc::no_such_file_or_directory)
    throw bad_input("{}: cannot list it: {}", name, failure.message());
  return !failure;
}

SectorSize size_of_replica(const SectorFile& replica) {
  for (unsigned index = 0; index < SectorSize::kCount; ++index) {
    const SectorSize size = SectorSize::of_registered_proof(index);
    if (size.bytes() == replica.size()) return size;
  }
  throw bad_input("{}: it has {} bytes, which is not the size of any sector", replica.name(),
                  replica.size());
}

}  // namespace

ReplicaFiles StoredSector::files_in(const fs::path& store) const {
  const auto [replicas, caches] = FolderNames::of(is_updated);
  return {store / replicas / name(), store / caches / name()};
}

std::set<StoredSector> list_store(const fs::path& store, Readers& readers) {
  const auto found = std::make_shared<std::set<StoredSector>>();
  const std::string name = quote_whole(store.native());
  readers.run_one({name, "its folders", [store, found, name](ReadWatch& watch) {
                     bool is_a_store = false;
                     for (const bool is_updated : {false, true}) {
                       const auto [replicas, caches] = FolderNames::of(is_updated);
                       for (const std::string_view folder : {replicas, caches})
                         is_a_store |= list_folder(store / folder, is_updated, *found, watch);
                     }
                     if (!is_a_store)
                       throw bad_input("{} has no folder named sealed, cache or update", name);
                     return "";
                   }});
  std::set<StoredSector> current;
  for (const StoredSector& sector : *found) {
    if (sector.is_updated || !found->contains({sector.miner, sector.number, true}))
      current.insert(sector);
  }
  return current;
}

Read random_challenge(const fs::path& store, const StoredSector& sector, size_t leaf_count) {
  return {quote_whole(store.native()), sector.name(),
          [files = sector.files_in(store), leaf_count](ReadWatch& watch) {
            const SectorSize size = size_of_replica(SectorFile(files.replica, watch));
            std::mt19937_64 random(std::random_device{}());
            std::vector<uint64_t> leaves(leaf_count);
            std::ranges::generate(leaves, [&] { return random() % size.nodes(); });
            open_replica(files, size, leaves, watch);
            return "";
          }};
}

}  // namespace grotto::sectors
