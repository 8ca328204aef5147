#include "sectors/store.h"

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
    throw Error(cause_of_file_error(failure), "{}: cannot list it: {}", name, failure.message());
  return !failure;
}

StoreListing list_store(const fs::path& store, ReadWatch& watch) {
  StoreListing listing{store};
  bool is_a_store = false;
  for (const bool is_updated : {false, true}) {
    const auto [replicas, caches] = FolderNames::of(is_updated);
    is_a_store |= list_folder(store / replicas, is_updated, listing.replicas, watch);
    is_a_store |= list_folder(store / caches, is_updated, listing.caches, watch);
  }
  const std::string name = quote_whole(store.native());
  if (!is_a_store) throw bad_input("{} has no folder named sealed, cache or update", name);
  if (listing.replicas.empty() && listing.caches.empty())
    throw bad_input("{} has no sector named s-t0MINER-NUMBER, so it may not be mounted", name);

  for (const StoredSector& sector : listing.caches) {
    if (!sector.is_updated) continue;
    const fs::path aux = sector.files_in(store).cache / "p_aux";
    watch.waiting_for(quote_whole(aux.native()));
    if (std::error_code unreadable; fs::exists(aux, unreadable) || unreadable)
      listing.finished_updates.insert(sector);
  }
  return listing;
}

}  // namespace

ReplicaFiles StoredSector::files_in(const fs::path& store) const {
  const auto [replicas, caches] = FolderNames::of(is_updated);
  return {store / replicas / name(), store / caches / name()};
}

std::vector<StoreListing> list_stores(const std::vector<fs::path>& stores, Readers& readers) {
  // A read that was given up may still write here after this function has returned.
  struct Found {
    std::mutex mutex;
    std::map<fs::path, StoreListing> listings;
  };
  const auto found = std::make_shared<Found>();
  std::vector<Alternatives> reads;
  for (const fs::path& store : stores) {
    const auto list = [store, found](ReadWatch& watch) {
      StoreListing listing = list_store(store, watch);
      const std::scoped_lock lock(found->mutex);
      found->listings[store] = std::move(listing);
      return "";
    };
    reads.push_back({{quote_whole(store.native()), "its folders", list}});
  }
  const auto results = readers.run(std::move(reads), Patience::of_check(readers.limit()));

  std::vector<StoreListing> listings;
  listings.reserve(stores.size());
  const std::scoped_lock lock(found->mutex);
  for (size_t i = 0; i < stores.size(); ++i) {
    listings.push_back(results[i].fault ? StoreListing{.path = stores[i], .fault = results[i].fault}
                                        : found->listings[stores[i]]);
  }
  return listings;
}

}  // namespace grotto::sectors
