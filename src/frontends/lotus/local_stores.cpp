#include "frontends/lotus/local_stores.h"

#include "base/json/json.h"
#include "sectors/sector_file.h"

namespace grotto::lotus {

sectors::Read store_id_of(const std::filesystem::path& store) {
  const std::filesystem::path path = store / kStoreIdFile;
  return {quote_whole(path.native()), "its id", [path](sectors::ReadWatch& watch) {
            const sectors::SectorFile file(path, watch);
            const Bytes text =
                file.read(0, std::min<uint64_t>(file.size(), JsonDocument::kLongest));
            return in_context(file.name(), [&] {
              return std::string(JsonDocument(as_text(text)).root()["ID"].text());
            });
          }};
}

LocalStores::LocalStores(const std::vector<std::filesystem::path>& paths, sectors::Readers& readers,
                         OnChange on_change)
    : readers_(readers), on_change_(std::move(on_change)) {
  for (const std::filesystem::path& path : paths) stores_.push_back({path});
  for (Store& store : stores_)
    threads_.emplace_back([this, &store](const std::stop_token& stop) { watch(store, stop); });
}

std::vector<LocalStores::Store> LocalStores::with_id(const std::string& id) const {
  std::unique_lock lock(mutex_);
  looked_.wait_until(lock, first_looks_due_, [&] { return looked_at_.size() == stores_.size(); });
  std::vector<Store> found;
  std::ranges::copy_if(stores_, std::back_inserter(found),
                       [&](const Store& store) { return store.id == id; });
  return found;
}

void LocalStores::watch(Store& store, const std::stop_token& stop) {
  constexpr Clock::duration kUsualPause = std::chrono::seconds(2);
  constexpr Clock::duration kLongestPause = std::chrono::minutes(5);
  std::string last_fault;
  for (Clock::duration pause = kUsualPause; !stop.stop_requested();) {
    const Clock::time_point start = Clock::now();
    look_at(store, last_fault, stop);
    // A look that hangs keeps a thread, so a hung mount is looked at less and less often.
    const bool has_hung = Clock::now() - start >= readers_.limit();
    pause = has_hung ? std::min(2 * pause, kLongestPause) : kUsualPause;
    std::unique_lock lock(mutex_);
    looked_.wait_for(lock, stop, pause, [] { return false; });
  }
}

void LocalStores::look_at(Store& store, std::string& last_fault, const std::stop_token& stop) {
  const auto check_stop = [&](uint64_t, uint64_t) {
    if (stop.stop_requested()) throw Error(Cause::host, "the daemon is shutting down");
  };
  std::optional<std::string> id;
  std::string fault;
  try {
    id = readers_.run_once(store_id_of(store.path), check_stop);
  } catch (const std::exception& error) {
    fault = error.what();
  }
  if (stop.stop_requested()) return;
  {
    const std::scoped_lock lock(mutex_);
    store.is_missing = !id;
    if (id) store.id = id;
    looked_at_.insert(&store);
    looked_.notify_all();
  }
  if (std::exchange(last_fault, fault) != fault) on_change_(store.path, fault);
}

}  // namespace grotto::lotus
