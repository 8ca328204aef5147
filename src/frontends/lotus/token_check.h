#pragma once

#include <mutex>
#include <set>

#include "base/crypto.h"
#include "frontends/lotus/miner.h"

namespace grotto::lotus {

// The miner calls us with a token of its own making, which only it can judge.
class TokenCheck {
 public:
  explicit TokenCheck(const Miner& miner) : miner_(miner) {}

  // Takes the Authorization header. Throws if the token is new and the miner cannot be asked.
  bool admits(std::string_view authorization) {
    constexpr std::string_view kScheme = "Bearer ";
    constexpr size_t kMostRemembered = 1024;
    if (!authorization.starts_with(kScheme)) return false;
    const std::string_view token = authorization.substr(kScheme.size());
    // Digests are compared, so that the time taken tells nothing about a good token.
    const Bytes32 digest = sha256({as_bytes(token)});
    std::unique_lock lock(mutex_);
    if (good_.contains(digest)) return true;
    lock.unlock();
    if (!miner_.has_admin_rights(token)) return false;
    lock.lock();
    if (good_.size() < kMostRemembered) good_.insert(digest);
    return true;
  }

  // A miner that has restarted may have a new secret, which revokes its old tokens.
  void forget() {
    const std::scoped_lock lock(mutex_);
    good_.clear();
  }

 private:
  const Miner& miner_;
  std::mutex mutex_;
  std::set<Bytes32> good_;
};

}  // namespace grotto::lotus
