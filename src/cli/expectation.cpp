#include "cli/expectation.h"

#include "backend/cuda/cuda_backend.h"
#include "backend/plan/plan_choice.h"
#include "base/parallel.h"
#include "engine/keys/circuit_fit.h"
#include "engine/keys/key_pools.h"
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

void measure_disk(const KeyDirectory& keys, const CircuitId& id, std::span<Hardware> cards) {
  std::optional<double> rate;
  try {
    if (!cards.empty()) rate = KeyFile(keys.params_path(id)).measure_reading();
  } catch (const Error&) {
    rate.reset();
  }
  for (Hardware& card : cards) {
    card.rates.disk = rate.value_or(cuda::Rates().disk);
    card.is_disk_assumed = !rate;
  }
}

Expectation Expectation::of(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                            const EngineSettings& settings) {
  auto tuning = cuda::Tuning::of(hardware.card);
  tuning.additions = hardware.additions.value_or(tuning.additions);
  const DeviceInfo card{.total_bytes = hardware.card_bytes, .context_bytes = tuning.context_bytes};
  Room room = KeyPools::of({card}, settings).front().room_for(id.kind, settings);
  Expectation expected{cuda::choose_plan(shape, tuning, room, 0, [&] { return hardware.rates; })};
  const auto planned = [&](size_t /*device*/, const Room& /*room*/) {
    return expected.plan.footprint;
  };
  const auto fit = CircuitFit::of(id, shape.circuit, {card}, planned, settings);
  if (const std::optional<Error> misfit = fit.misfit()) throw Error(*misfit);
  expected.copy_bytes = fit.devices.front().copy_bytes;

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
      by_kind(id.kind, {true, false, false, false}) && by_form(shape.form(), false, true);
  if (tells_sectors_apart) add_case("an empty sector", cuda::kEmptySector);
  add_case(tells_sectors_apart ? "a sector with data" : "any input", cuda::kSectorWithData);
  return expected;
}

std::string_view limit_name(cuda::Forecast::Limit limit) {
  return std::array{"GPU", "bus", "disk"}.at(static_cast<size_t>(limit));
}

}  // namespace grotto::cli
