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

KeyPools KeyPools::of(const DeviceInfo& device, const EngineSettings& settings,
                      uint64_t host_bytes) {
  // The driver allocates the kernels' code and stacks on their first use.
  constexpr uint64_t kForDriver = 1536 * kMiB;
  const uint64_t allowed = std::min(device.free_bytes, settings.device_budget.value_or(UINT64_MAX));
  const uint64_t device_bytes = allowed - std::min(kForDriver, allowed / 4);

  const Footprint winning{std::min(device_bytes / 4, kGiB), std::min(host_bytes / 4, kGiB)};
  return {
      {winning, Footprint{device_bytes - winning.device_bytes, host_bytes - winning.host_bytes}}};
}

}  // namespace grotto
