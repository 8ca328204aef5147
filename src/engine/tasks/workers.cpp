#include "engine/tasks/workers.h"

#include <tbb/task_arena.h>

#include "base/parallel.h"

namespace grotto {

struct Workers::Arenas {
  PerLane<tbb::task_arena> by_lane;
};

Workers::Workers(size_t task_threads, size_t loop_threads) : arenas_(std::make_unique<Arenas>()) {
  using Rank = tbb::task_arena::priority;
  constexpr std::array kRanks{Rank::low, Rank::normal, Rank::high};
  // Every task's own thread has a place in its arena, beside the threads that help with loops.
  const size_t helpers = (loop_threads == 0 ? thread_count() : loop_threads) - 1;
  for (size_t lane = 0; lane < kLanes.size(); ++lane) {
    arenas_->by_lane.at(lane).initialize(static_cast<int>(task_threads + helpers), task_threads,
                                         kRanks[lane]);
  }
  for (size_t i = 0; i < task_threads; ++i) {
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  }
}

Workers::~Workers() = default;

void Workers::post(Lane lane, std::function<void()> work) {
  const std::scoped_lock lock(mutex_);
  queue_.emplace_back(lane, std::move(work));
  posted_.notify_one();
}

void Workers::serve(const std::stop_token& stop) {
  for (;;) {
    std::unique_lock lock(mutex_);
    if (!posted_.wait(lock, stop, [&] { return !queue_.empty(); })) return;
    auto [lane, work] = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    arenas_->by_lane[lane].execute(work);
  }
}

}  // namespace grotto
