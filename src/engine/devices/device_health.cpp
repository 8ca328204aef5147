#include "engine/devices/device_health.h"

namespace grotto {
namespace {

constexpr size_t kMostConvictions = 3;
constexpr auto kConvictionsLapse = std::chrono::hours(1);

// The known-answer test works in the reserved pool.
KeyPool pool_of(const Task& task) {
  return task.circuit ? policy_of(task.circuit->kind).pool : KeyPool::reserved;
}

}  // namespace

DeviceHealth::DeviceHealth(const std::vector<DeviceInfo>& devices, Clock::duration stall_timeout,
                           Outbox& outbox)
    : stall_timeout_(stall_timeout), outbox_(outbox) {
  for (const DeviceInfo& device : devices)
    devices_.push_back(
        {.status = {device, device.is_gpu() ? Service::checking : Service::serving}});
}

bool DeviceHealth::is_any_left() const {
  return std::ranges::any_of(
      devices_, [](const Record& record) { return record.status.service != Service::out; });
}

bool DeviceHealth::set_paused(size_t device, bool is_paused) {
  if (std::exchange(devices_.at(device).status.is_paused, is_paused) == is_paused) return false;
  std::erase(paused_, device);
  if (is_paused) paused_.insert(paused_.begin(), device);
  return true;
}

bool DeviceHealth::are_all_left_paused() const {
  return is_any_left() && std::ranges::all_of(devices_, [](const Record& record) {
           return record.status.is_paused || record.status.service == Service::out;
         });
}

void DeviceHealth::start_due_tests(Clock::time_point now) {
  for (size_t device = 0; device < devices_.size(); ++device) {
    Record& record = devices_[device];
    const bool is_due = record.status.service == Service::checking ||
                        (record.status.service == Service::crowded && now >= record.next_test);
    if (is_due && record.test == nullptr)
      record.test = &outbox_.launch({.lane = Lane::winning, .device = device}, work::TestDevice());
  }
}

void DeviceHealth::task_ended(const Task& task, Clock::time_point now) {
  const size_t device = task.device.value();
  devices_[device].last_progress[pool_of(task)] = now;
  if (task.is<work::TestDevice>()) {
    test_ended(device, task, now);
  } else if (task.failed_with(Cause::device)) {
    suspect(device, Fault::error, *task.error);
  }
}

void DeviceHealth::test_ended(size_t device, const Task& task, Clock::time_point now) {
  devices_[device].test = nullptr;
  if (status(device).service == Service::stalled) return;
  if (task.as<work::TestDevice>().gave_known_answer) {
    devices_[device].has_served = true;
    set_service(device, Service::serving, "it passed its known-answer test");
  } else if (!task.error) {
    outbox_.tell(&Observer::device_faulted, device, Fault::wrong_proof);
    retire(device, "it failed its known-answer test");
  } else if (task.error->cause() == Cause::device) {
    outbox_.tell(&Observer::device_faulted, device, Fault::error);
    lose(device, task.error->what());
  } else {
    // The test could not be set up, for want of memory or the like, which is not the card's fault.
    devices_[device].next_test = now + kPauseForMemory;
    set_service(device, Service::crowded, task.error->what());
  }
}

void DeviceHealth::suspect(size_t device, Fault fault, const Error& error) {
  outbox_.tell(&Observer::device_faulted, device, fault);
  if (status(device).is_gpu() && is_serving(device))
    set_service(device, Service::checking, error.what());
}

// Wrong results are counted once for each load, because one flipped bit in a loaded key spoils
// every proof that is made with it.
void DeviceHealth::convict(const Source& source, Clock::time_point now) {
  auto& convictions = devices_[source.device].convictions;
  convictions.emplace(source.load, now);
  std::erase_if(convictions,
                [&](const auto& entry) { return now - entry.second > kConvictionsLapse; });
  if (convictions.size() >= kMostConvictions)
    retire(source.device,
           fmt::format("it gave wrong results {} times in an hour", kMostConvictions));
}

// A hung kernel cannot be stopped. After one timeout its jobs are taken from the card, and its
// thread is left waiting. After a second timeout the card is lost.
std::optional<Error> DeviceHealth::watch_for_stall(size_t device, std::span<const Task* const> work,
                                                   Clock::time_point now) {
  std::vector<const Task*> tasks(work.begin(), work.end());
  if (devices_[device].test != nullptr) tasks.push_back(devices_[device].test);
  if (status(device).service == Service::stalled && tasks.empty())
    set_service(device, Service::checking, "its work has ended after all");
  if (!status(device).is_gpu() || !has_gone_silent(device, tasks, now)) return std::nullopt;

  devices_[device].last_progress.fill(now);
  if (std::ranges::all_of(tasks, &Task::is_given_up)) {
    lose(device, "its work hangs");
    return std::nullopt;
  }
  Error error(Cause::device, "{} has made no progress for {:g} s", status(device).label(),
              to_seconds(stall_timeout_));
  outbox_.tell(&Observer::device_faulted, device, Fault::stall);
  set_service(device, Service::stalled, error.what());
  return error;
}

// The tasks of a pool take turns with its workspace, so a task that shows no progress may only be
// waiting. A pool has stalled only if none of its tasks shows any.
bool DeviceHealth::has_gone_silent(size_t device, std::span<const Task* const> tasks,
                                   Clock::time_point now) {
  PerPool<std::optional<Clock::time_point>>& latest = devices_[device].last_progress;
  PerPool<bool> has_tasks{};
  for (const Task* task : tasks) {
    const KeyPool pool = pool_of(*task);
    has_tasks[pool] = true;
    latest[pool] = std::max(latest[pool].value_or(now), task->last_progress.load());
  }
  bool is_silent = false;
  for (const KeyPool pool : kKeyPools) {
    if (!has_tasks[pool]) latest[pool].reset();
    is_silent = is_silent || now - latest[pool].value_or(now) >= stall_timeout_;
  }
  return is_silent;
}

// A card that has served and then died is a breakdown, because restarting the process gives it a
// new CUDA context. A card that has never worked is only retired, as a restart would not help.
void DeviceHealth::lose(size_t device, const std::string& reason) {
  if (status(device).service == Service::out) return;
  retire(device, reason);
  if (devices_[device].has_served && !breakdown_)
    breakdown_ = Error(Cause::device, "{}", status(device).describe());
}

void DeviceHealth::retire(size_t device, const std::string& reason) {
  if (status(device).service == Service::out) return;
  set_service(device, Service::out, reason);
  if (!is_any_left())
    breakdown_ = Error(Cause::device, "no device is left: {}", status(device).describe());
}

void DeviceHealth::set_service(size_t device, Service service, const std::string& reason) {
  DeviceStatus& status = devices_[device].status;
  if (status.service == Service::out || status.service == service) return;
  status.service = service;
  status.reason = reason;
  outbox_.tell(&Observer::service_changed, device, status);
}

}  // namespace grotto
