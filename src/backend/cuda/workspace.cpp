#include "backend/cuda/workspace.h"

namespace grotto::cuda {

Workspace::Claim::Claim(Workspace& workspace, size_t size) : workspace_(workspace), size_(size) {
  const std::scoped_lock lock(workspace_.mutex_);
  workspace_.claims_.insert(size);
}

// A smaller workspace is allocated when it is next needed.
Workspace::Claim::~Claim() {
  const std::scoped_lock lock(workspace_.mutex_);
  workspace_.claims_.erase(workspace_.claims_.find(size_));
  if (workspace_.size_ > *workspace_.claims_.rbegin()) workspace_.give_back();
}

Workspace::Lease Workspace::lease() {
  std::unique_lock lock(mutex_);
  if (const size_t wanted = *claims_.rbegin(); size_ < wanted) {
    give_back();
    memory_.emplace(wanted);
    size_ = wanted;
  }
  return {std::move(lock), memory_.value().span(), lanes_};
}

// Freeing device memory waits for the work that was queued.
void Workspace::give_back() {
  memory_.reset();
  size_ = 0;
}

}  // namespace grotto::cuda
