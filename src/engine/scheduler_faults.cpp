// Taking devices out of service, and putting them back.
#include "engine/scheduler.h"

namespace grotto {
namespace {

constexpr size_t kMostConvictions = 3;
constexpr auto kConvictionsLapse = std::chrono::hours(1);

bool is_out(const Device& device) { return device.status.service == Service::out; }

}  // namespace

void Scheduler::check_if_due(Device& device) {
  const Service service = device.status.service;
  if ((service == Service::checking || service == Service::crowded) && !is_stopping_ &&
      device.count_tasks(Task::Kind::check, Lane::critical) == 0)
    launch({.kind = Task::Kind::check, .lane = Lane::critical, .device = device.index});
}

void Scheduler::complete_check(Device& device, const TaskResult& result) {
  if (device.status.service == Service::stalled) return;
  if (!result.error) {
    device.has_served = true;
    set_service(device, Service::serving, "it passed its known-answer test");
  } else if (result.lacked_memory) {
    set_service(device, Service::crowded, result.error->what());
  } else if (result.was_wrong) {
    observers_.tell(&Observer::device_faulted, device.index, Fault::wrong_proof);
    retire(device, result.error->what());
  } else {
    observers_.tell(&Observer::device_faulted, device.index, Fault::error);
    lose(device, result.error->what());
  }
}

// The key is loaded anew, since its points may be what was damaged. An error may also have killed
// the device's context, which the test will show.
void Scheduler::suspect(Device& device, KeySlot& key, Fault fault, const Error& error) {
  observers_.tell(&Observer::device_faulted, device.index, fault);
  key.is_unwanted = true;
  if (device.status.is_gpu() && device.status.service == Service::serving)
    set_service(device, Service::checking, error.what());
}

void Scheduler::suspect_sources(PartitionWork& work, const Error& error) {
  for (const auto& [index, load] : std::set{work.quotient_source, work.batch_source}) {
    Device& device = devices_[index];
    if (const auto key = std::ranges::find(device.keys, load, &KeySlot::load);
        key != device.keys.end()) {
      suspect(device, *key, Fault::wrong_proof, error);
    } else {
      observers_.tell(&Observer::device_faulted, index, Fault::wrong_proof);
    }
  }
  convict_sources(work);
  work.rejected.push_back({work.sums, work.quotient_source, work.batch_source});
}

// A device was wrong if the latest sums for the same witness differ from its earlier ones, and
// either verify or are also its own. A bad parameter file or a stranger's input gives the same sums
// every time, so neither can take a sound card out of service.
void Scheduler::convict_sources(const PartitionWork& work) {
  const auto tells_against = [&](const Source& earlier, const Source& latest) {
    return work.state == PartitionState::done || earlier.device == latest.device;
  };
  for (const auto& [sums, quotient_source, batch_source] : work.rejected) {
    if (sums.h != work.sums.h && tells_against(quotient_source, work.quotient_source))
      convict(quotient_source);
    if (sums.witness != work.sums.witness && tells_against(batch_source, work.batch_source))
      convict(batch_source);
  }
}

// One flipped bit spoils every proof until its key is loaded anew, so each load counts once.
void Scheduler::convict(const Source& source) {
  Device& device = devices_[source.device];
  const Clock::time_point now = Clock::now();
  device.convictions.emplace(source.load, now);
  std::erase_if(device.convictions,
                [&](const auto& entry) { return now - entry.second > kConvictionsLapse; });
  if (device.convictions.size() >= kMostConvictions)
    retire(device, fmt::format("it gave wrong results {} times in an hour", kMostConvictions));
}

// A kernel cannot be stopped, so its job moves on and its thread is left to wait.
void Scheduler::watch_for_stall(Device& device) {
  if (device.status.service == Service::stalled && device.tasks.empty())
    set_service(device, Service::checking, "its work has ended after all");

  const auto is_silent = [&](const RunningTask& running) {
    return Clock::now() - running.task.pulse->load() >= settings_.stall_timeout;
  };
  if (!device.status.is_gpu() || std::ranges::none_of(device.tasks, is_silent)) return;

  const Error error(Cause::system, "{} has made no progress for {:g} s", device.status.label(),
                    to_seconds(settings_.stall_timeout));
  bool is_news = false;
  for (auto& [task, is_given_up] : device.tasks) {
    *task.pulse = Clock::now();
    if (std::exchange(is_given_up, true)) continue;
    is_news = true;
    complete_for_jobs(task, {.error = error});
  }
  if (is_news) {
    observers_.tell(&Observer::device_faulted, device.index, Fault::stall);
    set_service(device, Service::stalled, error.what());
  } else {
    lose(device, "its work hangs");
  }
}

// Only a new process has a new context. It would not help a card that never worked in this one.
void Scheduler::lose(Device& device, const std::string& reason) {
  if (is_out(device)) return;
  retire(device, reason);
  if (device.has_served && !breakdown_)
    breakdown_ = Error(Cause::system, "{}", device.status.describe());
}

void Scheduler::retire(Device& device, const std::string& reason) {
  if (is_out(device)) return;
  set_service(device, Service::out, reason);
  for (KeySlot& slot : device.keys) slot.is_unwanted = true;
  if (!std::ranges::all_of(devices_, is_out)) return;
  breakdown_ = Error(Cause::system, "no device is left: {}", device.status.describe());
  fail_all(*breakdown_);
}

void Scheduler::set_service(Device& device, Service service, const std::string& reason) {
  if (is_out(device) || device.status.service == service) return;
  device.status.service = service;
  device.status.reason = reason;
  for (KeySlot& slot : device.keys) {
    if (device.status.is_in_trouble() && slot.state == KeySlot::State::loading)
      slot.is_abandoned = true;
  }
  observers_.tell(&Observer::service_changed, device.index, device.status);
}

// Fails a job that has no device left, and lets it back on those it failed on if it has no other.
void Scheduler::review_prospects(Job& job) {
  if (!usable_devices(job, devices_).empty()) return;
  job.failed_devices.clear();

  const Device* best = nullptr;
  for (const Device& device : devices_) {
    if (device.can_hold(*job.circuit) &&
        (best == nullptr || device.status.service < best->status.service))
      best = &device;
  }
  if (best == nullptr) {
    fail(job, devices_[0].pools.explain_misfit(job.circuit->id, job.circuit->need(0)));
  } else if (is_out(*best)) {
    fail(job,
         Error(Cause::system, "its key fits no other device, and {}", best->status.describe()));
  } else if (best->status.service == Service::crowded) {
    wait_for_memory(job, best->index, Error(Cause::overloaded, "{}", best->status.reason));
  }
}

}  // namespace grotto
