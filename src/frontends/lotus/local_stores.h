#pragma once

#include <filesystem>
#include <set>

#include "sectors/readers.h"

namespace grotto::lotus {

inline constexpr std::string_view kStoreIdFile = "sectorstore.json";

// The id by which the miner knows a store.
sectors::Read store_id_of(const std::filesystem::path& store);

// Watches the folders of lotus.stores in the background, so that one which is mounted late is used,
// and one which goes is reported. Any thread may use it.
class LocalStores {
 public:
  struct Store {
    std::filesystem::path path;
    std::optional<std::string> id;  // The last that was read.
    bool is_missing = true;
  };

  // Hears why a store cannot be read, and an empty fault when it can again.
  using OnChange = std::function<void(const std::filesystem::path&, const std::string& fault)>;

  LocalStores(const std::vector<std::filesystem::path>& paths, sectors::Readers& readers,
              OnChange on_change);

  // Waits a moment for the first look at each store, so that a PoSt at start-up can use them.
  std::vector<Store> with_id(const std::string& id) const;

  void stop() { threads_.clear(); }

 private:
  void watch(Store& store, const std::stop_token& stop);
  void look_at(Store& store, std::string& last_fault, const std::stop_token& stop);

  sectors::Readers& readers_;
  OnChange on_change_;
  Clock::time_point first_looks_due_ = Clock::now() + std::chrono::seconds(1);
  mutable std::mutex mutex_;
  mutable std::condition_variable_any looked_;
  std::list<Store> stores_;
  std::set<const Store*> looked_at_;
  std::vector<std::jthread> threads_;  // One for each store, since any of them may hang.
};

}  // namespace grotto::lotus
