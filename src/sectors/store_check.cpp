#include "sectors/store_check.h"

#include <fmt/ranges.h>

#include <random>

#include "sectors/sector_file.h"

namespace grotto::sectors {
namespace {

// For each sector, as it was before any update, the comm_r that the chain has, if that is known.
using Wanted = std::map<StoredSector, std::optional<Fr>>;

SectorSize size_of_replica(const SectorFile& replica) {
  for (unsigned index = 0; index < SectorSize::kCount; ++index) {
    const SectorSize size = SectorSize::of_registered_proof(index);
    if (size.bytes() == replica.size()) return size;
  }
  throw bad_input("{}: it has {} bytes, which is not the size of any sector", replica.name(),
                  replica.size());
}

// One copy of a sector's sealed or updated files.
struct Copy {
  ReplicaFiles files;
  std::filesystem::path listed_folder;  // If this goes, the store has been unmounted.

  // Every try opens the same leaves, or trying again would hide a small patch of damage.
  Read challenge(const std::optional<Fr>& comm_r, size_t leaf_count, uint64_t seed) const {
    return {quote_whole(listed_folder.parent_path().native()), files.replica.filename(),
            [*this, comm_r, leaf_count, seed](ReadWatch& watch) {
              require_mounted(listed_folder, watch);
              const SectorSize size = size_of_replica(SectorFile(files.replica, watch));
              std::mt19937_64 random(seed);
              std::vector<uint64_t> leaves(leaf_count);
              std::ranges::generate(leaves, [&] { return random() % size.nodes(); });
              const OpenedReplica opened = open_replica(files, size, leaves, watch);
              if (comm_r) opened.require_comm_r(*comm_r, files);
              return "";
            }};
  }
};

// Each replica goes with the cache in its own store, or else with one in another.
std::vector<Copy> copies_of(const StoredSector& sector, const std::vector<StoreListing>& stores) {
  const auto has_cache = [&](const StoreListing& store) { return store.caches.contains(sector); };
  const auto with_cache = std::ranges::find_if(stores, has_cache);
  std::vector<Copy> copies;
  for (const StoreListing& store : stores) {
    if (!store.replicas.contains(sector)) continue;
    ReplicaFiles files = sector.files_in(store.path);
    if (!has_cache(store) && with_cache != stores.end())
      files.cache = sector.files_in(with_cache->path).cache;
    copies.push_back({files, files.replica.parent_path()});
  }
  if (copies.empty() && with_cache != stores.end()) {
    const ReplicaFiles files = sector.files_in(with_cache->path);
    copies.push_back({files, files.cache.parent_path()});
  }
  return copies;
}

// The sealed or the updated form of a sector.
struct Version {
  StoredSector sector;
  std::vector<Copy> copies;
  std::span<const ReadResult> results;  // One for each copy, once they are read.

  bool has_sound_copy() const {
    return std::ranges::any_of(results, [](const ReadResult& result) { return !result.fault; });
  }
};

// The one that the chain is likelier to have comes first. That is the update, unless it was never
// finished.
std::vector<Version> versions_of(const StoredSector& sealed,
                                 const std::vector<StoreListing>& stores) {
  const StoredSector updated{sealed.miner, sealed.number, true};
  std::vector<Version> versions{{sealed, copies_of(sealed, stores)},
                                {updated, copies_of(updated, stores)}};
  const auto has_finished = [&](const StoreListing& store) {
    return store.finished_updates.contains(updated);
  };
  if (std::ranges::any_of(stores, has_finished)) std::swap(versions[0], versions[1]);
  std::erase_if(versions, [](const Version& version) { return version.copies.empty(); });
  return versions;
}

Wanted sectors_in(const std::vector<StoreListing>& stores, std::optional<uint64_t> miner) {
  Wanted held;
  for (const StoreListing& store : stores) {
    for (const auto* part : {&store.replicas, &store.caches}) {
      for (const StoredSector& sector : *part) {
        if (sector.miner == miner.value_or(sector.miner)) held[{sector.miner, sector.number}];
      }
    }
  }
  return held;
}

Wanted sectors_expected(const StoreCheck& check, const Wanted& held) {
  std::optional<uint64_t> usual_miner = check.miner;
  if (!held.empty() && held.begin()->first.miner == held.rbegin()->first.miner)
    usual_miner = held.begin()->first.miner;
  Wanted wanted;
  for (const ExpectedSector& sector : *check.expected) {
    const std::optional<uint64_t> miner = sector.miner ? sector.miner : usual_miner;
    if (!miner) {
      throw bad_input("the list names no miner, and the stores hold the sectors of {}: add --miner",
                      held.empty() ? "none" : "several");
    }
    if (*miner != check.miner.value_or(*miner)) continue;
    const auto [entry, is_new] = wanted.insert({{*miner, sector.number}, sector.comm_r});
    if (!is_new && entry->second != sector.comm_r)
      throw bad_input("the list has sector {} twice, with different CIDs", sector.number);
  }
  return wanted;
}

// Every copy of the version that the chain has must be sound.
void judge(const std::vector<Version>& versions, CheckReport& report) {
  const auto sound = std::ranges::find_if(versions, &Version::has_sound_copy);
  const Version& version = sound == versions.end() ? versions[0] : *sound;
  std::vector<std::string> causes;
  bool is_bad = false;
  for (const ReadResult& result : version.results) {
    if (!result.fault) continue;
    causes.push_back(*result.fault);
    is_bad |= !result.is_our_trouble;
  }
  if (causes.empty()) return;
  if (version.has_sound_copy()) causes.emplace_back("another copy is sound");
  (is_bad ? report.bad : report.unread)
      .push_back({version.sector, fmt::format("{}", fmt::join(causes, "; "))});
}

void note_what_is_left_open(const StoreCheck& check, const Wanted& held, const Wanted& wanted,
                            CheckReport& report) {
  if (!check.expected)
    report.not_checked.emplace_back("whether any sector is missing, which needs --expect");
  const auto lacks_comm_r = [](const auto& entry) { return !entry.second; };
  if (const size_t count = std::ranges::count_if(wanted, lacks_comm_r)) {
    report.not_checked.push_back(
        fmt::format("whether {} sector(s) have the chain's comm_r and an intact comm_c, which "
                    "needs --expect with their sealed CIDs",
                    count));
  }
  const auto is_unwanted = [&](const auto& entry) { return !wanted.contains(entry.first); };
  if (const size_t count = std::ranges::count_if(held, is_unwanted))
    report.not_checked.push_back(fmt::format("{} sector(s) that are not in the list", count));
}

}  // namespace

CheckReport check_stores(const StoreCheck& check, Readers& readers, const Progress& progress) {
  CheckReport report;
  const std::vector<StoreListing> stores = list_stores(check.stores, readers);
  for (const StoreListing& store : stores) {
    if (store.fault) report.store_faults.push_back(*store.fault);
  }
  if (report.store_faults.size() == stores.size()) return report;
  const Wanted held = sectors_in(stores, check.miner);
  const Wanted wanted = check.expected ? sectors_expected(check, held) : held;
  if (wanted.empty()) throw bad_input("no sector is of the miner f0{}", check.miner.value());
  report.sector_count = wanted.size();
  note_what_is_left_open(check, held, wanted, report);

  std::mt19937_64 seeds(std::random_device{}());
  std::map<StoredSector, std::vector<Version>> found;
  std::vector<Alternatives> reads;
  for (const auto& [sector, comm_r] : wanted) {
    std::vector<Version>& versions = found[sector] = versions_of(sector, stores);
    // Only comm_r can tell which version the chain has.
    if (!comm_r && versions.size() > 1) {
      if (versions[1].sector.is_updated) {
        report.not_checked.push_back(
            fmt::format("the update of {}, which is taken to be unfinished", sector.name()));
      }
      versions.pop_back();
    }
    for (const Version& version : versions) {
      for (const Copy& copy : version.copies)
        reads.push_back({copy.challenge(comm_r, check.leaf_count, seeds())});
    }
  }
  const auto results = readers.run(std::move(reads), Patience::of_check(readers.limit()), progress);

  std::span<const ReadResult> rest = results;
  for (auto& [sector, versions] : found) {
    for (Version& version : versions) {
      version.results = rest.first(version.copies.size());
      rest = rest.subspan(version.copies.size());
    }
    if (versions.empty()) {
      report.bad.push_back({sector, "missing: it is in none of the stores"});
    } else {
      judge(versions, report);
    }
  }
  return report;
}

}  // namespace grotto::sectors
