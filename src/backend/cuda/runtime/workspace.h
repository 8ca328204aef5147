#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <set>

#include "backend/cuda/runtime/runtime.h"
#include "r1cs/witness.h"

namespace grotto::cuda {

// The memory that proofs work in, shared by several keys and as large as the largest needs. It has
// one main stream, so a proof that has been queued is over before the next touches the memory.
class Workspace {
 public:
  explicit Workspace(Urgency urgency) : streams_(urgency) {}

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
    const StreamPair& streams;
    std::weak_ptr<const Witness>& witness_at_start;  // What the memory begins with, if it is known.
  };

  Lease lease();
  size_t size() const { return size_; }

 private:
  size_t largest_claim();
  void give_back();

  std::mutex claims_mutex_;  // Not mutex_, so that loading a key need not wait for a proof.
  std::multiset<size_t> claims_{0};
  std::mutex mutex_;
  StreamPair streams_;
  std::optional<DeviceMemory> memory_;
  std::weak_ptr<const Witness> witness_at_start_;
  std::atomic<size_t> size_ = 0;
};

}  // namespace grotto::cuda
