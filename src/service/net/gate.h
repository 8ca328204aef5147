#pragma once

#include "service/net/allow_list.h"
#include "service/net/denials.h"

namespace grotto {

// The allow-list that guards one port, which a reload may replace. Any thread may use it.
class Gate {
 public:
  explicit Gate(Denials& denials) : denials_(denials) {}

  // `key` is the setting that the list comes from.
  void set(AllowList list, std::string key) {
    const std::scoped_lock lock(mutex_);
    list_ = std::move(list);
    key_ = std::move(key);
  }

  // Nothing if the peer is admitted. Otherwise it is reported, and this is what to tell it.
  std::optional<std::string> refusal_of(std::string_view peer) const {
    const std::scoped_lock lock(mutex_);
    if (list_.admits(peer)) return std::nullopt;
    denials_.report(Denial::address,
                    fmt::format("{} was turned away: it is not in {}", peer, key_));
    return fmt::format("{} is not in {}", peer, key_);
  }

 private:
  Denials& denials_;
  mutable std::mutex mutex_;
  AllowList list_;
  std::string key_;
};

}  // namespace grotto
