#pragma once

#include "engine/keys/device_keys.h"
#include "engine/simulated_machine.h"

namespace grotto::test {

// Takes the place of the engine's threads and observers, for tests of one of the scheduler's parts.
class TaskDesk : public Observer {
 public:
  // The running tasks of one kind, oldest first.
  template <class Work>
  std::vector<SharedTask> running() {
    collect();
    std::vector<SharedTask> found;
    std::ranges::copy_if(running_, std::back_inserter(found), &Task::is<Work>);
    return found;
  }

  // The one running task of this kind, which from now on counts as ended.
  template <class Work>
  SharedTask take() {
    const std::vector<SharedTask> found = running<Work>();
    if (found.size() != 1) throw std::runtime_error(fmt::format("{} such tasks run", found.size()));
    std::erase(running_, found.front());
    return found.front();
  }

  // Carries out the effects that are waiting, except that tasks are only noted.
  void collect() {
    Effects effects = outbox.take_effects();
    std::ranges::copy(effects.tasks, std::back_inserter(running_));
    for (const News& news : effects.news) news(*this);
    for (Answer& answer : effects.answers) answer.deliver();
  }

  void warned(const std::string& message) override { warnings.push_back(message); }

  Outbox outbox;
  Clock::time_point now{std::chrono::hours(1)};
  std::vector<std::string> warnings;

 private:
  std::vector<SharedTask> running_;
};

// A KeyShelf on a simulated machine.
class KeyBench : public SimulatedMachine, public TaskDesk {
 public:
  using SimulatedMachine::SimulatedMachine;

  void open(const CircuitId& id, KeyForm form = KeyForm::plain) {
    shelf.open_if_closed(id, {});
    const SharedTask task = take<work::OpenFiles>();
    perform(*task);
    task->as<work::OpenFiles>().opened->form = form;
    shelf.task_ended(*task);
  }

  // Does the one running task of this kind, or fails it, and tells the shelf.
  template <class Work>
  SharedTask finish(const std::optional<Error>& error = {}) {
    SharedTask task = take<Work>();
    task->error = error;
    if (!error) perform(*task);
    shelf.task_ended(*task);
    return task;
  }

  KeyShelf shelf{ledger, outbox};
};

inline const CircuitId kPorep = circuit_of(ProofKind::porep);
inline const CircuitId kSnap = circuit_of(ProofKind::snap);
inline const CircuitId kWindowPost = circuit_of(ProofKind::wpost);
inline const CircuitId kWinningPost = circuit_of(ProofKind::winning);

}  // namespace grotto::test
