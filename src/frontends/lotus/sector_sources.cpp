#include "frontends/lotus/sector_sources.h"

#include "sectors/sector_file.h"
#include "sectors/store.h"

namespace grotto::lotus {
namespace {

namespace fs = std::filesystem;
using sectors::Alternatives;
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
      if (std::error_code unreadable; fs::exists(path, unreadable) || unreadable) return path;
    }
    for (const fs::path& store : stores) sectors::require_mounted(store / kStoreIdFile, watch);
    return sector.files_in(stores[0]).*part;
  };
  return {first_with(&sectors::ReplicaFiles::replica), first_with(&sectors::ReplicaFiles::cache)};
}

sectors::StoredSector stored_as(const PostCall& call, const PostCall::Sector& sector) {
  return {call.miner, sector.challenge.number, sector.is_updated};
}

// `store` is preferred for both the replica and the cache.
Read local_read(const PostCall& call, const PostCall::Sector& sector,
                const LocalStores::Store& store, const std::vector<LocalStores::Store>& all) {
  std::vector<fs::path> paths{store.path};
  for (const LocalStores::Store& other : all) {
    if (other.path != store.path) paths.push_back(other.path);
  }
  const sectors::StoredSector stored = stored_as(call, sector);
  return {quote_whole(store.path.native()), stored.name(),
          [stored, paths, challenge = sector.challenge, size = call.type.size](ReadWatch& watch) {
            return challenge.prove(find_files(stored, paths, watch), size, watch);
          },
          store.id.value()};
}

// All of a machine's disks share its URL, so each store there is a source of its own.
Read remote_read(const PostCall& call, const PostCall::Sector& sector, const std::string& store_id,
                 const std::string& base_url, const Miner& miner) {
  const std::string request = fmt::format(R"({{"Miner":{},"Sector":{},"ProofType":{}}})",
                                          call.miner, sector.as_sent, call.type.number());
  return {fmt::format("store {} at {}", quote(store_id), quote(base_url)),
          stored_as(call, sector).name(),
          [&miner, base_url, request, challenge = sector.challenge,
           size = call.type.size](ReadWatch& watch) {
            watch.waiting_for(quote(base_url));
            return in_context(quote(base_url), [&] {
              std::string proof = miner.vanilla_proof(base_url, request, watch.abandonment());
              watch.compute([&] { challenge.check(proof, size); });
              return proof;
            });
          },
          store_id};
}

Read question(const Miner& miner, const std::string& method, const Message& params) {
  return {"the miner", fmt::format("the miner at {}: {}", miner.address(), method),
          [&miner, method, params](ReadWatch& watch) {
            return miner.call(method, params, watch.abandonment());
          }};
}

Read lookup(const Miner& miner, const PostCall& call, const PostCall::Sector& sector) {
  constexpr int kSealedAndCache = 2 | 4;
  constexpr int kUpdateAndItsCache = 8 | 16;
  return question(miner, "StorageFindSector",
                  Message::array({{{"Miner", call.miner}, {"Number", sector.challenge.number}},
                                  sector.is_updated ? kUpdateAndItsCache : kSealedAndCache,
                                  0,
                                  false}));
}

}  // namespace

// One call's search for its sectors. Before a sector is given up, the miner is asked again where it
// is: it may have been moved, or its store may have been attached only now.
class SectorSources::Search {
 public:
  Search(SectorSources& sources, const PostCall& call, const Progress& progress)
      : sources_(sources),
        call_(call),
        progress_(progress),
        patience_(sectors::patience_for(call.type.circuit().kind, sources.readers_.limit())),
        results_(call.sectors.size(), {.fault = "the miner knows no store that has it"}) {
    for (size_t place = 0; place < results_.size(); ++place) unfound_[place];
  }

  std::vector<ReadResult> run() && {
    for (unsigned rounds = 1; !unfound_.empty(); ++rounds) {
      const bool is_last = spent() >= patience_.budget;
      const bool has_read = read_new_sources();
      const bool has_no_store =
          std::ranges::any_of(unfound_, [](const auto& sector) { return sector.second.empty(); });
      if (is_last || (!has_read && !has_no_store)) break;
      if (!has_read) pause(patience_.pause_after(rounds));
    }
    for (const auto& [place, tried] : unfound_) {
      // A miner that restarts takes its own stores with it, through no fault of their sectors.
      if (sessions_.size() > 1)
        throw Error(Cause::host, "the miner restarted while its sectors were being read");
      if (results_[place].is_our_trouble) {
        throw Error(Cause::host, "sector {}: {}", call_.sectors[place].challenge.number,
                    *results_[place].fault);
      }
    }
    return std::move(results_);
  }

 private:
  Clock::duration spent() const { return Clock::now() - start_; }

  std::vector<ReadResult> read(std::vector<Alternatives> wanted) const {
    return sources_.readers_.run(std::move(wanted), patience_.after(spent()), progress_);
  }

  void pause(Clock::duration length) const {
    for (const Clock::time_point end = Clock::now() + length; Clock::now() < end; progress_(0, 0))
      std::this_thread::sleep_for(std::min<Clock::duration>(length, std::chrono::milliseconds(50)));
  }

  // Gives the stores of each sector that is not found yet, in order.
  std::vector<std::vector<StoreOfSector>> locate() {
    std::vector<Alternatives> questions{{question(sources_.miner_, "Session", Message::array())}};
    for (const auto& [place, tried] : unfound_)
      questions.push_back({lookup(sources_.miner_, call_, call_.sectors[place])});
    const std::vector<ReadResult> answers = read(std::move(questions));
    std::vector<std::vector<StoreOfSector>> stores;
    try {
      sessions_.insert(answers[0].value_or_throw());
      for (const ReadResult& answer : std::span(answers).subspan(1))
        stores.push_back(StoreOfSector::read_all(answer.value_or_throw()));
    } catch (const Error& error) {
      throw Error(Cause::host, "{}", error.what());
    }
    return stores;
  }

  // Our own stores come first, unless they are missing.
  Alternatives ways_to_read(const PostCall::Sector& sector,
                            const std::vector<StoreOfSector>& stores) const {
    std::vector<LocalStores::Store> local;
    Alternatives ways;
    std::set<std::string_view> urls;
    for (const StoreOfSector& store : stores) {
      std::ranges::move(sources_.local_stores_.with_id(store.id), std::back_inserter(local));
      for (const std::string& url : store.base_urls) {
        if (urls.insert(url).second)
          ways.push_back(remote_read(call_, sector, store.id, url, sources_.miner_));
      }
    }
    std::ranges::stable_partition(local, std::logical_not(), &LocalStores::Store::is_missing);
    ptrdiff_t present = 0;
    for (const LocalStores::Store& store : local) {
      ways.insert(store.is_missing ? ways.end() : ways.begin() + present++,
                  local_read(call_, sector, store, local));
    }
    return ways;
  }

  // Returns whether any sector had a source that was not tried before.
  bool read_new_sources() {
    const auto stores = locate();
    auto its_stores = stores.begin();
    std::vector<size_t> places;
    std::vector<Alternatives> wanted;
    for (auto& [place, tried] : unfound_) {
      Alternatives ways = ways_to_read(call_.sectors[place], *its_stores++);
      std::erase_if(ways, [&](const Read& way) { return tried.contains(way.source); });
      if (ways.empty()) continue;
      if (tried.empty()) results_[place].fault.reset();
      for (const Read& way : ways) tried.insert(way.source);
      places.push_back(place);
      wanted.push_back(std::move(ways));
    }
    std::vector<ReadResult> found = read(std::move(wanted));
    for (size_t i = 0; i < found.size(); ++i) {
      ReadResult& result = results_[places[i]];
      if (!found[i].fault) {
        unfound_.erase(places[i]);
      } else if (result.fault) {
        found[i].fault = *result.fault + "; " + *found[i].fault;
        found[i].is_our_trouble |= result.is_our_trouble;
      }
      result = std::move(found[i]);
    }
    return !found.empty();
  }

  SectorSources& sources_;
  const PostCall& call_;
  const Progress& progress_;
  sectors::Patience patience_;
  Clock::time_point start_ = Clock::now();
  std::vector<ReadResult> results_;
  std::map<size_t, std::set<std::string>> unfound_;  // By place, with the sources tried.
  std::set<std::string> sessions_;                   // The miner has a new one at each start.
};

std::vector<ReadResult> SectorSources::vanilla_proofs(const PostCall& call,
                                                      const Progress& progress) {
  return Search(*this, call, progress).run();
}

bool SectorSources::close() {
  local_stores_.stop();
  return readers_.is_idle();
}

}  // namespace grotto::lotus
