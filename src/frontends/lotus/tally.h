#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace grotto::lotus {

// Adds to a total for as long as it lives.
class Tally {
 public:
  using Total = std::atomic<uint64_t>;

  Tally() = default;
  explicit Tally(Total& total, uint64_t amount = 1) : total_(&total), amount_(amount) {
    total += amount;
  }
  Tally(Tally&& other) noexcept { *this = std::move(other); }
  Tally& operator=(Tally&& other) noexcept {
    std::swap(total_, other.total_);
    std::swap(amount_, other.amount_);
    return *this;
  }
  ~Tally() {
    if (total_ != nullptr) *total_ -= amount_;
  }

 private:
  Total* total_ = nullptr;
  uint64_t amount_ = 0;
};

}  // namespace grotto::lotus
