#include "cli/doctor/doctor_speed.h"

#include "cli/savings.h"

namespace grotto::cli {

void examine_speed(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                   const EngineSettings& settings, Findings& findings) {
  const cuda::Forecast forecast =
      Expectation::of(id, shape, hardware, settings).cases.back().forecast;
  const auto change = Savings(id, shape, hardware, settings).greatest();
  findings.ok(
      id.name(),
      fmt::format(
          "on {} a proof should take {:.2f} s alone and {:.2f} s in a queue, limited by the {}; {}",
          hardware.name, forecast.alone, forecast.sustained, limit_name(forecast.limit),
          change
              ? fmt::format("{} would help most, by about {}%", change->text, change->percent_saved)
              : "only a faster card would help much"));
}

}  // namespace grotto::cli
