#include "engine/key_plan.h"

#include <map>

namespace grotto {
namespace {

// A key that is there counts as what it has taken.
Footprint claim_of(Device& device, const CompiledCircuit& circuit) {
  const KeySlot* slot = device.find(&circuit);
  return slot != nullptr ? slot->footprint : circuit.need(device.index);
}

bool fits_in_plan(const KeyPlan& plan, Device& device, const CompiledCircuit& circuit) {
  Footprint total = claim_of(device, circuit);
  for (const auto& job : plan[device.index]) {
    if (share_a_pool(*job->circuit, circuit)) total = total + claim_of(device, *job->circuit);
  }
  return fits(total, device.capacity_for(circuit));
}

// Lower is better: the key is there, or it would evict nothing, or it would.
int cost_of_placing(const CompiledCircuit& circuit, Device& device) {
  if (device.find(&circuit) != nullptr) return 0;
  return fits_beside_loaded_keys(device, circuit) ? 1 : 2;
}

}  // namespace

KeyPlan plan_keys(const std::list<std::shared_ptr<Job>>& jobs, std::vector<Device>& devices) {
  KeyPlan plan(devices.size());
  std::map<const CompiledCircuit*, size_t> demand;
  for (const auto& job : jobs) {
    if (job->state != Job::State::started) continue;
    const CompiledCircuit& circuit = *job->circuit;
    const size_t wanted = demand[&circuit] +=
        job->preload ? devices.size() : job->count_before(PartitionState::done);

    const auto cost = [&](size_t device) {
      return plans_for(plan, device, &circuit) ? 0 : cost_of_placing(circuit, devices[device]);
    };
    std::vector<size_t> candidates = usable_devices(*job, devices);
    std::ranges::stable_sort(candidates, {}, cost);

    size_t placed = 0;
    for (const size_t device : candidates) {
      if (placed >= wanted && cost(device) > 0) break;
      if (!plans_for(plan, device, &circuit)) {
        if (!fits_in_plan(plan, devices[device], circuit)) continue;
        plan[device].push_back(job);
      }
      ++placed;
    }
  }
  return plan;
}

std::vector<size_t> usable_devices(const Job& job, const std::vector<Device>& devices) {
  std::vector<size_t> usable;
  for (const Device& device : devices) {
    if (!device.status.is_in_trouble() && device.can_hold(*job.circuit) &&
        !job.failed_devices.contains(device.index)) {
      usable.push_back(device.index);
    }
  }
  return usable;
}

bool plans_for(const KeyPlan& plan, size_t device, const CompiledCircuit* circuit) {
  return std::ranges::any_of(plan[device],
                             [&](const auto& job) { return job->circuit == circuit; });
}

bool share_a_pool(const CompiledCircuit& x, const CompiledCircuit& y) {
  return KeyPools::pool_of(x.id.kind) == KeyPools::pool_of(y.id.kind);
}

bool fits_beside_loaded_keys(const Device& device, const CompiledCircuit& circuit) {
  return fits(pool_use(device, circuit) + circuit.need(device.index), device.capacity_for(circuit));
}

Footprint pool_use(const Device& device, const CompiledCircuit& circuit) {
  Footprint total;
  for (const KeySlot& slot : device.keys) {
    if (share_a_pool(*slot.circuit, circuit)) total = total + slot.footprint;
  }
  return total;
}

}  // namespace grotto
