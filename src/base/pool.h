#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

namespace grotto {

// Lends each of a few objects to one thread at a time.
template <class T>
class Pool {
 public:
  using Loan = std::unique_ptr<T, std::function<void(T*)>>;

  // Only before the first loan.
  void add(T item) { idle_.push_back(&items_.emplace_back(std::move(item))); }

  // Waits for one to be free.
  Loan borrow() {
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return !idle_.empty(); });
    T* item = idle_.back();
    idle_.pop_back();
    return {item, [this](T* borrowed) {
              const std::scoped_lock returning(mutex_);
              idle_.push_back(borrowed);
              returned_.notify_one();
            }};
  }

 private:
  std::deque<T> items_;
  std::vector<T*> idle_;
  std::mutex mutex_;
  std::condition_variable returned_;
};

}  // namespace grotto
