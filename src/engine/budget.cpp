#include "engine/budget.h"

namespace grotto {

HostBudget HostBudget::divide(uint64_t total, bool keys_live_on_host) {
  const uint64_t queue = total / (keys_live_on_host ? 8 : 4);
  const uint64_t keys = total / 8 * (keys_live_on_host ? 5 : 1);
  const uint64_t working = total - queue - keys;

  HostBudget budget{
      .working = working, .winning_reserve = std::min(working / 16, 256 * kMiB), .keys = keys};
  budget.queue[Lane::critical] = queue / 64;
  budget.queue[Lane::high] = queue / 4;
  budget.queue[Lane::normal] = queue - queue / 64 - queue / 4;
  return budget;
}

uint64_t HostBudget::most_for_copies(uint64_t total) {
  // Its working share holds the witnesses of a WindowPoSt and two PoReps.
  constexpr uint64_t kLeastKept = 10 * kGiB;
  return left_after(total, std::max(total / 8, kLeastKept));
}

std::vector<KeyPools> KeyPools::of(const std::vector<DeviceInfo>& devices,
                                   const EngineSettings& settings) {
  std::vector<KeyPools> pools;
  for (const DeviceInfo& device : devices) {
    const uint64_t host_bytes =
        HostBudget::divide(settings.host_budget, !device.is_gpu()).keys / devices.size();
    const uint64_t device_bytes = left_after(settings.budget_on(device), device.context_bytes);

    // The least is enough to keep winning-32g resident.
    const Footprint winning{
        .device_bytes = std::clamp(device_bytes / 24, std::min(device_bytes / 4, 320 * kMiB), kGiB),
        .host_bytes = std::min(host_bytes / 4, kGiB)};
    const Footprint others{.device_bytes = device_bytes - winning.device_bytes,
                           .host_bytes = host_bytes - winning.host_bytes};
    pools.push_back({{winning, others}});
  }
  return pools;
}

Error KeyPools::explain_misfit(const CircuitId& id, const Footprint& need) const {
  const Footprint& room = capacity_for(id.kind);
  const bool lacks_host = need.host_bytes > room.host_bytes;
  return Error(Cause::unsupported, "the {} key needs {} of {} memory, and the budget has {} for it",
               id.name(), format_size(lacks_host ? need.host_bytes : need.on_device()),
               lacks_host ? "host" : "GPU",
               format_size(lacks_host ? room.host_bytes : room.device_bytes));
}

// A PoSt reads its key once, so making a copy of it would only delay the proof.
Room KeyPools::room_for(ProofKind kind, const EngineSettings& settings) const {
  const bool is_sealing = lane_of(kind) == Lane::normal;
  return {.device_bytes = capacity_for(kind).device_bytes,
          .copy_bytes = is_sealing ? HostBudget::most_for_copies(settings.host_budget) : 0,
          .batch_jobs = is_sealing ? settings.max_batch_jobs : 1,
          .urgency = lane_of(kind)};
}

}  // namespace grotto
