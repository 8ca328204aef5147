#include "engine/keys/key_pools.h"

#include "engine/jobs/host_ledger.h"
#include "filecoin/proof_kinds.h"

namespace grotto {

std::vector<KeyPools> KeyPools::of(const std::vector<DeviceInfo>& devices,
                                   const EngineSettings& settings) {
  std::vector<KeyPools> pools;
  for (const DeviceInfo& device : devices) {
    const uint64_t host_bytes =
        HostLedger::Shares::of(settings.host_budget, !device.is_gpu(), settings.upload_quota())
            .keys /
        devices.size();
    const uint64_t device_bytes = left_after(settings.budget_on(device), device.context_bytes);

    // 320 MiB is enough to keep winning-32g resident.
    const Footprint winning{
        .device_bytes = std::clamp(device_bytes / 24, std::min(device_bytes / 4, 320 * kMiB), kGiB),
        .host_bytes = std::min(host_bytes / 4, kGiB)};
    const Footprint others{.device_bytes = device_bytes - winning.device_bytes,
                           .host_bytes = host_bytes - winning.host_bytes};
    pools.push_back({{{{winning, others}}}});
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

Room KeyPools::room_for(ProofKind kind, const EngineSettings& settings) const {
  const KindPolicy& policy = policy_of(kind);
  const uint64_t copy_bytes =
      policy.copying == Copying::never
          ? 0
          : HostLedger::most_for_copies(settings.host_budget, settings.upload_quota());
  const auto shares = HostLedger::Shares::of(settings.host_budget - copy_bytes,
                                             /*keys_live_on_host=*/false, settings.upload_quota());
  return {.device_bytes = capacity_for(kind).device_bytes,
          .job_partitions =
              partitions_in_job({kind, SectorSize::of_height(30)}),  // The most of any size.
          .carousel_seats = settings.carousel_seats,
          .copy_bytes = copy_bytes,
          .witness_bytes = shares.working[policy.lane],
          .urgency = policy.urgency};
}

}  // namespace grotto
