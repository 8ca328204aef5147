#include "cli/expectation.h"

#include "backend/cuda/cuda_backend.h"
#include "backend/plan/plan_choice.h"
#include "base/parallel.h"
#include "engine/host_ledger.h"
#include "engine/key_pools.h"
#include "filecoin/proof_kinds.h"

namespace grotto::cli {
namespace {

// Decoding included, on this machine's threads. Nearly every field value comes from a Poseidon
// hash.
double seconds_for_witness(const Circuit& circuit) {
  constexpr double kForField = 75e-9;
  constexpr double kForBit = 1e-9;
  return (kForField * circuit.fields.count() + kForBit * circuit.variable_count()) /
         static_cast<double>(thread_count());
}

void check_witness_fits(const CircuitId& id, const Circuit& circuit, uint64_t budget) {
  const uint64_t working =
      HostLedger::Shares::of(budget, /*keys_live_on_host=*/false).working[policy_of(id.kind).lane];
  if (const uint64_t need = circuit.size_in_bytes() + Witness::size_in_bytes(circuit);
      need > working) {
    throw Error(Cause::unsupported,
                "one {} partition needs {} of working memory on the host, and the budget allows {}",
                id.name(), format_size(need), format_size(working));
  }
}

}  // namespace

Hardware Hardware::of(const DeviceInfo& gpu) {
  Hardware hardware{fmt::format("{} ({})", gpu.label(), gpu.name), cuda::describe_card(gpu.ordinal),
                    gpu.total_bytes};
  try {
    hardware.rates.bus = cuda::measure_bus(gpu.ordinal);
    hardware.is_bus_assumed = false;
  } catch (const Error&) {
    hardware.is_bus_assumed = true;
  }
  return hardware;
}

void Hardware::measure_disk(const KeyDirectory& keys, const CircuitId& id) {
  try {
    rates.disk = KeyFile(keys.params_path(id)).measure_reading();
    is_disk_assumed = false;
  } catch (const Error&) {
    is_disk_assumed = true;
  }
}

Expectation Expectation::of(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                            const EngineSettings& settings) {
  const auto tuning = cuda::Tuning::of(hardware.card);
  const KeyPools pools =
      KeyPools::of({{.total_bytes = hardware.card_bytes, .context_bytes = tuning.context_bytes}},
                   settings)
          .front();
  Room room = pools.room_for(id.kind, settings);
  Expectation expected{cuda::choose_plan(shape, tuning, room, 0, [&] { return hardware.rates; })};
  const Footprint& size = expected.plan.footprint;
  if (!fits(size, pools.capacity_for(id.kind))) throw pools.explain_misfit(id, size);
  check_witness_fits(id, shape.circuit, settings.host_budget);
  expected.copy_bytes = std::min(size.streamed_bytes, room.copy_bytes);

  room.job_partitions = partitions_in_job(id);
  constexpr double kToVerifyAndAnswer = 0.015;
  const double on_host = kToVerifyAndAnswer + static_cast<double>(room.job_partitions) *
                                                  seconds_for_witness(shape.circuit);
  const auto add_case = [&](std::string_view input, cuda::RowUse rows) {
    auto forecast = cuda::Forecast::of(expected.plan, shape, room, hardware.rates, rows);
    forecast.alone += on_host;
    expected.cases.push_back({input, forecast});
  };
  const bool tells_sectors_apart =
      id.kind == ProofKind::porep && by_form(shape.form(), false, true);
  if (tells_sectors_apart) add_case("an empty sector", cuda::kEmptySector);
  add_case(tells_sectors_apart ? "a sector with data" : "any input", cuda::kSectorWithData);
  return expected;
}

std::string_view limit_name(cuda::Forecast::Limit limit) {
  return std::array{"GPU", "bus", "disk"}.at(static_cast<size_t>(limit));
}

}  // namespace grotto::cli
