#pragma once

#include "engine/state.h"

namespace grotto {

// Which keys each device should hold now, most important first, with the first job to need each.
// Partitions start only with these keys, so any other falls idle and can be evicted.
using KeyPlan = std::vector<std::vector<std::shared_ptr<Job>>>;

// Goes through the started jobs from the most urgent and oldest down. A job's key stays on the
// devices that have it, and goes to more until there is one for each partition, if it fits beside
// the keys of the jobs before.
KeyPlan plan_keys(const std::list<std::shared_ptr<Job>>& jobs, std::vector<Device>& devices);

// The devices that the job may run on: not in trouble, large enough, and not one it failed on.
std::vector<size_t> usable_devices(const Job& job, const std::vector<Device>& devices);

bool plans_for(const KeyPlan& plan, size_t device, const CompiledCircuit* circuit);

bool share_a_pool(const CompiledCircuit& x, const CompiledCircuit& y);

bool fits_beside_loaded_keys(const Device& device, const CompiledCircuit& circuit);

// What is loaded, or on its way in or out, in the pool that `circuit` belongs to.
Footprint pool_use(const Device& device, const CompiledCircuit& circuit);

}  // namespace grotto
