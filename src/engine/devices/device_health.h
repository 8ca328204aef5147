#pragma once

#include <map>

#include "engine/jobs/partition_work.h"
#include "engine/tasks/outbox.h"

namespace grotto {

// Says which devices may be given work. It tests each GPU at the start and after every fault, and
// takes out of service those that are wrong, hang or die. It also knows which an operator has
// paused.
class DeviceHealth {
 public:
  // How long to leave a card before asking it again for memory that another process holds.
  static constexpr auto kPauseForMemory = std::chrono::milliseconds(500);

  DeviceHealth(const std::vector<DeviceInfo>& devices, Clock::duration stall_timeout,
               Outbox& outbox);

  size_t device_count() const { return devices_.size(); }
  const DeviceStatus& status(size_t device) const { return devices_[device].status; }
  bool is_serving(size_t device) const { return status(device).service == Service::serving; }
  bool is_any_left() const;

  bool set_paused(size_t device, bool is_paused);  // Returns whether that changed anything.
  bool are_all_left_paused() const;
  std::span<const size_t> paused_devices() const { return paused_; }  // The latest first.

  // Set when the daemon needs a restart, because a CUDA context is dead or no device is left.
  const std::optional<Error>& breakdown() const { return breakdown_; }

  void start_due_tests(Clock::time_point now);
  void task_ended(const Task& task, Clock::time_point now);  // For every task that ran on a device.

  // The device may be at fault, so it gets no more work until it has passed its test again.
  void suspect(size_t device, Fault fault, const Error& error);

  // The source is known to have given a wrong result.
  void convict(const Source& source, Clock::time_point now);

  // Returns an error when the device's work has stopped, and must be taken from it. `work` is all
  // that runs there, apart from the known-answer test.
  std::optional<Error> watch_for_stall(size_t device, std::span<const Task* const> work,
                                       Clock::time_point now);

 private:
  struct Record {
    DeviceStatus status;
    bool has_served = false;
    const Task* test = nullptr;  // While one is running.
    Clock::time_point next_test;
    PerPool<std::optional<Clock::time_point>> last_progress;  // While the pool has tasks.
    std::map<LoadId, Clock::time_point> convictions;
  };

  void test_ended(size_t device, const Task& task, Clock::time_point now);
  bool has_gone_silent(size_t device, std::span<const Task* const> tasks, Clock::time_point now);
  void lose(size_t device, const std::string& reason);
  void retire(size_t device, const std::string& reason);
  void set_service(size_t device, Service service, const std::string& reason);

  Clock::duration stall_timeout_;
  Outbox& outbox_;
  std::vector<Record> devices_;
  std::vector<size_t> paused_;
  std::optional<Error> breakdown_;
};

}  // namespace grotto
