#include "frontends/lotus/worker_info.h"

#include <unistd.h>

namespace grotto::lotus {
namespace {

// For each seal proof number. The miner counts the threads of the running tasks against our "CPUs".
Message needs_of(ProofKind kind) {
  constexpr int kInteractiveTypes = 15;
  constexpr int kSealTypes = 20;
  constexpr uint64_t kMoreThanAnyHostHas = uint64_t{1} << 60;
  Message needs;
  for (int type = 0; type < kSealTypes; ++type) {
    // A sector that was sealed non-interactively has ordinary updates and PoSts, but we cannot make
    // its Commit2.
    const bool is_served = by_kind(kind, {type < kInteractiveTypes, true, true, true});
    needs[std::to_string(type)] = {
        {"MinMemory", is_served ? 0 : kMoreThanAnyHostHas},
        {"MaxMemory", 0},
        {"BaseMinMemory", 0},
        {"GPUUtilization", 0},
        {"MaxParallelism", policy_of(kind).lane == Lane::sealing ? 1 : 0},
        {"MaxParallelismGPU", 0},
        {"MaxConcurrent", 0}};
  }
  return needs;
}

std::string worker_name() {
  const char* chosen = std::getenv("LOTUS_WORKER_NAME");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("grotto@{}", host.data());
}

}  // namespace

std::string_view task_type_of(ProofKind kind) {
  return by_kind(kind, {"seal/v0/commit/2", "seal/v0/provereplicaupdate/2", "post/v0/windowproof",
                        "post/v0/winningproof"});
}

Message worker_info(Lane role, size_t max_sealing_calls, uint64_t host_budget,
                    const std::vector<DeviceStatus>& devices) {
  Message gpus = Message::array();
  for (const DeviceStatus& device : devices) {
    if (device.is_gpu()) gpus.push_back(device.name);
  }
  Message needs;
  for (const ProofKind kind : kProofKinds) {
    if (policy_of(kind).lane == role) needs[std::string(task_type_of(kind))] = needs_of(kind);
  }
  return {{"Hostname", worker_name()},
          {"IgnoreResources", false},
          {"Resources",
           {{"MemPhysical", host_budget},
            {"MemUsed", 0},
            {"MemSwap", 0},
            {"MemSwapUsed", 0},
            {"CPUs", max_sealing_calls},
            {"GPUs", gpus},
            {"Resources", needs}}}};
}

}  // namespace grotto::lotus
