#include "frontends/lotus/sector_sources.h"

#include "sectors/sector_file.h"
#include "sectors/store.h"

namespace grotto::lotus {
namespace {

namespace fs = std::filesystem;
using sectors::Read;
using sectors::ReadResult;
using sectors::ReadWatch;

// Lotus may keep a sector's replica in one store and its cache in another.
sectors::ReplicaFiles find_files(const sectors::StoredSector& sector,
                                 const std::vector<fs::path>& stores, ReadWatch& watch) {
  const auto first_with = [&](fs::path sectors::ReplicaFiles::* part) {
    for (const fs::path& store : stores) {
      fs::path path = sector.files_in(store).*part;
      watch.waiting_for(quote_whole(path.native()));
      if (std::error_code unreadable; fs::exists(path, unreadable)) return path;
    }
    return sector.files_in(stores[0]).*part;
  };
  return {first_with(&sectors::ReplicaFiles::replica), first_with(&sectors::ReplicaFiles::cache)};
}

sectors::StoredSector stored_as(const PostCall& call, const PostCall::Sector& sector) {
  return {call.miner, sector.challenge.number, sector.is_updated};
}

// The first store is preferred for both the replica and the cache.
Read local_read(const PostCall& call, const PostCall::Sector& sector,
                const std::vector<fs::path>& stores) {
  const sectors::StoredSector stored = stored_as(call, sector);
  return {quote_whole(stores[0].native()), stored.name(),
          [stored, stores, challenge = sector.challenge, size = call.type.size](ReadWatch& watch) {
            return challenge.prove(find_files(stored, stores, watch), size, watch);
          }};
}

Read remote_read(const PostCall& call, const PostCall::Sector& sector, const std::string& base_url,
                 const Miner& miner, Clock::duration limit) {
  const std::string request = fmt::format(R"({{"Miner":{},"Sector":{},"ProofType":{}}})",
                                          call.miner, sector.as_sent, call.type.number());
  return {quote(base_url), stored_as(call, sector).name(),
          [&miner, base_url, request, limit, challenge = sector.challenge,
           size = call.type.size](ReadWatch& watch) {
            watch.waiting_for(quote(base_url));
            return in_context(quote(base_url), [&] {
              // The readers' own limit must pass first, for them to count the server as silent.
              std::string proof = miner.vanilla_proof(base_url, request, 2 * limit);
              watch.compute([&] { challenge.check(proof, size); });
              return proof;
            });
          }};
}

}  // namespace

Read store_id_of(const fs::path& store) {
  return {quote_whole(store.native()), "its id", [store](ReadWatch& watch) {
            const sectors::SectorFile file(store / "sectorstore.json", watch);
            const Bytes text =
                file.read(0, std::min<uint64_t>(file.size(), JsonDocument::kLongest));
            return in_context(file.name(), [&] {
              return std::string(JsonDocument(as_text(text)).root()["ID"].text());
            });
          }};
}

std::vector<std::string> SectorSources::identify_stores(const Progress& progress) {
  std::unique_lock lock(mutex_);
  std::vector<fs::path> unknown = stores_;
  std::erase_if(unknown, [&](const fs::path& store) { return store_ids_.contains(store); });
  lock.unlock();
  std::vector<Read> reads;
  std::ranges::transform(unknown, std::back_inserter(reads), store_id_of);
  const std::vector<ReadResult> ids = readers_.run(std::move(reads), progress);

  lock.lock();
  std::vector<std::string> faults;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (ids[i].fault) {
      faults.push_back(*ids[i].fault);
    } else {
      store_ids_[unknown[i]] = ids[i].value;
    }
  }
  return faults;
}

std::vector<std::vector<StoreOfSector>> SectorSources::locate(const PostCall& call,
                                                              const Progress& progress) {
  constexpr int kSealedAndCache = 2 | 4;
  constexpr int kUpdateAndItsCache = 8 | 16;
  std::vector<Read> lookups;
  for (const PostCall::Sector& sector : call.sectors) {
    const Message params =
        Message::array({{{"Miner", call.miner}, {"Number", sector.challenge.number}},
                        sector.is_updated ? kUpdateAndItsCache : kSealedAndCache,
                        0,
                        false});
    lookups.push_back({"the miner", "StorageFindSector for " + stored_as(call, sector).name(),
                       [&miner = miner_, params](ReadWatch& /*watch*/) {
                         return miner.call("StorageFindSector", params);
                       }});
  }
  std::vector<std::vector<StoreOfSector>> stores;
  for (const ReadResult& found : readers_.run(std::move(lookups), progress)) {
    if (found.fault) throw Error(Cause::host, "{}", *found.fault);
    stores.push_back(StoreOfSector::read_all(found.value));
  }
  return stores;
}

std::vector<Read> SectorSources::ways_to_read(const PostCall& call, const PostCall::Sector& sector,
                                              const std::vector<StoreOfSector>& stores) const {
  std::vector<fs::path> local;
  std::vector<std::string> urls;
  const std::scoped_lock lock(mutex_);
  for (const StoreOfSector& store : stores) {
    for (const auto& [path, id] : store_ids_) {
      if (id == store.id) local.push_back(path);
    }
    for (const std::string& url : store.base_urls) {
      if (std::ranges::count(urls, url) == 0) urls.push_back(url);
    }
  }
  std::vector<Read> ways;
  for (size_t i = 0; i < local.size(); ++i) {
    ways.push_back(local_read(call, sector, local));
    std::ranges::rotate(local, local.begin() + 1);
  }
  for (const std::string& url : urls)
    ways.push_back(remote_read(call, sector, url, miner_, readers_.limit()));
  return ways;
}

std::vector<ReadResult> SectorSources::vanilla_proofs(const PostCall& call,
                                                      const Progress& progress) {
  const auto stores = locate(call, progress);
  std::vector<std::vector<Read>> ways;
  ways.reserve(stores.size());
  for (size_t i = 0; i < stores.size(); ++i)
    ways.push_back(ways_to_read(call, call.sectors[i], stores[i]));

  std::vector<ReadResult> results(ways.size(), {.fault = "the miner knows no store that has it"});
  for (size_t round = 0;; ++round) {
    std::vector<size_t> wanted;
    std::vector<Read> reads;
    for (size_t i = 0; i < ways.size(); ++i) {
      if (!results[i].fault || round >= ways[i].size()) continue;
      wanted.push_back(i);
      reads.push_back(std::move(ways[i][round]));
    }
    if (wanted.empty()) break;
    std::vector<ReadResult> found = readers_.run(std::move(reads), progress);
    for (size_t k = 0; k < wanted.size(); ++k) {
      ReadResult& result = results[wanted[k]];
      if (found[k].fault && round > 0) found[k].fault = *result.fault + "; " + *found[k].fault;
      result = std::move(found[k]);
    }
  }
  // A miner that has gone down takes its own stores with it, through no fault of their sectors.
  const auto has_fault = [](const ReadResult& result) { return result.fault.has_value(); };
  if (std::ranges::any_of(results, has_fault)) miner_.call("Session");
  return results;
}

}  // namespace grotto::lotus
