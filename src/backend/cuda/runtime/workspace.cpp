#include "backend/cuda/runtime/workspace.h"

namespace grotto::cuda {

Workspace::Claim::Claim(Workspace& workspace, size_t size) : workspace_(workspace), size_(size) {
  const std::scoped_lock lock(workspace_.claims_mutex_);
  workspace_.claims_.insert(size);
}

// A smaller workspace is allocated when it is next needed.
Workspace::Claim::~Claim() {
  {
    const std::scoped_lock lock(workspace_.claims_mutex_);
    workspace_.claims_.erase(workspace_.claims_.find(size_));
  }
  const std::scoped_lock lock(workspace_.mutex_);
  if (workspace_.size_ > workspace_.largest_claim()) workspace_.give_back();
}

size_t Workspace::largest_claim() {
  const std::scoped_lock lock(claims_mutex_);
  return *claims_.rbegin();
}

Workspace::Lease Workspace::lease() {
  std::unique_lock lock(mutex_);
  if (const size_t wanted = largest_claim(); size_ < wanted) {
    give_back();
    memory_.emplace(wanted);
    size_ = wanted;
  }
  return {std::move(lock), memory_.value().span(), streams_, witness_at_start_};
}

// Freeing device memory waits for the work that was queued.
void Workspace::give_back() {
  memory_.reset();
  witness_at_start_.reset();
  size_ = 0;
}

}  // namespace grotto::cuda
