// How the scheduler and its parts act on the world. They run under the engine's lock, so they only
// write down here what is to be done, and the engine does it after letting go of the lock.
#pragma once

#include "engine/tasks/task.h"

namespace grotto {

struct Answer {
  std::promise<Outcome> promise;
  std::shared_future<Outcome> future = promise.get_future();
  OnAnswer on_answer;
  Outcome outcome;

  void deliver() {
    promise.set_value(std::move(outcome));
    if (on_answer) on_answer(future.get());
  }
};

struct Effects {
  std::vector<SharedTask> tasks;
  std::vector<News> news;
  std::vector<Answer> answers;
  std::vector<std::shared_ptr<const void>> garbage;  // Freed outside the lock, since it is slow.
};

class Outbox {
 public:
  // The caller may read the task until it has been told of the task's end.
  const Task& launch(TaskDetails details, Task::Work work) {
    // NOLINTNEXTLINE(modernize-make-shared): it cannot fill an aggregate in every compiler.
    return *effects_.tasks.emplace_back(new Task{std::move(details), std::move(work)});
  }

  template <class Method, class... Args>
  void tell(Method method, const Args&... args) {
    effects_.news.push_back(news_of(method, args...));
  }

  void answer(Answer answer) { effects_.answers.push_back(std::move(answer)); }

  void discard(std::shared_ptr<const void> garbage) {
    if (garbage) effects_.garbage.push_back(std::move(garbage));
  }

  Effects take_effects() { return std::exchange(effects_, {}); }

 private:
  Effects effects_;
};

}  // namespace grotto
