#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>

#include "backend/cuda/runtime.h"

namespace grotto::cuda {

// The memory that proofs work in, shared by several keys and as large as the largest needs. It has
// one main stream, so a proof that has been queued is over before the next touches the memory.
class Workspace {
 public:
  explicit Workspace(Urgency urgency) : lanes_(urgency) {}

  // Keeps the workspace at least this large.
  class Claim {
   public:
    Claim(Workspace& workspace, size_t size);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

   private:
    Workspace& workspace_;
    size_t size_;
  };

  // The right to queue work.
  struct Lease {
    std::unique_lock<std::mutex> lock;
    DeviceSpan<uint8_t> memory;
    const Lanes& lanes;
  };

  Lease lease();
  size_t size() const { return size_; }

 private:
  size_t largest_claim();
  void give_back();

  std::mutex claims_mutex_;  // Apart, so that loading a key need not wait for a proof.
  std::multiset<size_t> claims_{0};
  std::mutex mutex_;
  Lanes lanes_;
  std::optional<DeviceMemory> memory_;
  std::atomic<size_t> size_ = 0;
};

}  // namespace grotto::cuda
