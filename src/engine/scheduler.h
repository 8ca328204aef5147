#pragma once

#include "engine/key_plan.h"
#include "engine/status.h"

namespace grotto {

// Decides what runs next. It has no threads and does no work: events go in, and tasks come out.
// Every decision is made afresh from the list of jobs, most urgent and oldest first.
class Scheduler {
 public:
  Scheduler(const EngineSettings& settings, const std::vector<DeviceInfo>& devices,
            const std::vector<KeyPools>& pools, const Observers& observers);

  // Returns how many jobs are ahead of it, or throws if its lane's queue is full.
  size_t admit(std::shared_ptr<Job> job);

  // Returns whether work on the job had begun.
  bool cancel(JobId id);
  void fail_all(const Error& error);  // For good: no device is checked after it.

  // Tasks that unload the circuit's key from every device. Throws if a job still needs it.
  std::vector<Task> evict(const CircuitId& id);

  std::vector<Task> next_tasks();
  void complete(const Task& task, const TaskResult& result);

  // Jobs that are over, for the caller to free outside its lock.
  std::vector<std::shared_ptr<Job>> take_retired();

  bool has_jobs() const { return !jobs_.empty(); }
  bool has_work() const;  // Jobs, or tasks on a device.
  const std::optional<Error>& breakdown() const { return breakdown_; }
  size_t most_running_tasks() const;
  EngineStatus status() const;

 private:
  using JobPtr = std::shared_ptr<Job>;

  // The earlier jobs of a lane. They bound how far witnesses run ahead, and keep jobs in order.
  struct Ahead {
    size_t partitions = 0;  // That have yet to reach a device.
    size_t jobs_in_next_batch = 0;
  };

  // scheduler_dispatch.cpp
  bool has_preloaded(const Job& job);
  void advance_on_host(const JobPtr& job, Ahead& ahead, bool& is_starved);
  bool is_streamed(const CompiledCircuit* circuit);
  bool reserve(Job& job, uint64_t bytes, bool& is_starved);
  void launch_partitions(const JobPtr& job);
  void dispatch(const JobPtr& job, const KeyPlan& plan);
  bool can_evaluate(const Job& job, Device& device, const KeyPlan& plan) const;
  std::vector<BatchMember> gather_batch(const BatchMember& first, size_t device,
                                        size_t limit) const;
  void launch(Task task);
  void begin_on_device(Task& task);

  // scheduler_keys.cpp
  void move_keys(Device& device, const KeyPlan& plan);
  void bring_key(Device& device, const KeyPlan& plan, const Job& job);
  void load_key(Device& device, const Job& job);
  void unload_if_idle(Device& device, KeySlot& slot, Lane lane);
  static void preempt(Device& device, const KeyPlan& plan);
  uint64_t copy_bytes(const CompiledCircuit* except = nullptr) const;

  // scheduler_completion.cpp
  void complete_on_device(Device& device, const Task& task, const TaskResult& result);
  void complete_for_jobs(const Task& task, const TaskResult& result);
  void complete_prepare(Job& job, const TaskResult& result);
  void complete_load(const Task& task, const TaskResult& result);
  static void complete_batch(const Task& task, const TaskResult& result);
  void complete_partition_step(const Task& task, const TaskResult& result);
  void complete_proof(Job& job, PartitionWork& work);
  void reject_proof(Job& job, PartitionWork& work, const Error& error);
  void wait_for_memory(Job& job, size_t device, const Error& error);
  void retry_or_fail(Job& job, size_t& attempts, size_t device, const Error& error);

  // scheduler_faults.cpp
  void check_if_due(Device& device);
  void complete_check(Device& device, const TaskResult& result);
  void suspect(Device& device, KeySlot& key, Fault fault, const Error& error);
  void suspect_sources(PartitionWork& work, const Error& error);
  void convict_sources(const PartitionWork& work);
  void convict(const Source& source);
  void watch_for_stall(Device& device);
  void lose(Device& device, const std::string& reason);
  void retire(Device& device, const std::string& reason);
  void set_service(Device& device, Service service, const std::string& reason);
  void review_prospects(Job& job);

  void answer(Job& job, Outcome outcome);
  void fail(Job& job, const Error& error);
  HostBudget host_shares() const;
  uint64_t working_bytes() const;
  uint64_t host_bytes() const;

  EngineSettings settings_;
  const Observers& observers_;
  bool keys_live_on_host_;
  std::vector<Device> devices_;
  std::list<JobPtr> jobs_;
  std::set<const CompiledCircuit*> circuits_;
  PerLane<size_t> busy_workers_{};
  PerLane<size_t> busy_verifiers_{};
  std::vector<Task> launched_;
  uint64_t last_number_ = 0;  // Given to a task or a load.
  std::optional<Error> breakdown_;
  bool is_stopping_ = false;
};

}  // namespace grotto
