#include "cli/savings.h"

#include <cmath>

#include "engine/kind_policy.h"
#include "filecoin/reference_witness.h"

namespace grotto::cli {
namespace {

constexpr unsigned kLeastWorthAdvising = 5;  // In percent.

// What can be had for an ordinary price.
constexpr uint64_t kLargeCard = 24 * kGiB;
constexpr uint64_t kLargeBudget = 52 * kGiB;
constexpr cuda::Rates kFastRates{.bus = 24e9, .disk = 3e9};

}  // namespace

Savings::Savings(const CircuitId& id, const KeyShape& shape, Hardware hardware,
                 const EngineSettings& settings)
    : id_(id),
      shape_(shape),
      hardware_(std::move(hardware)),
      settings_(settings),
      seconds_(seconds_with(shape_, hardware_, settings_)) {}

unsigned Savings::by_deriving() const {
  return percent_saved(
      seconds_with(KeyShape::of(shape_.circuit, KeyForm::derived), hardware_, settings_));
}

std::optional<Savings::Change> Savings::greatest() const {
  const Change best = std::ranges::max(changes(), {}, &Change::percent_saved);
  return best.percent_saved >= kLeastWorthAdvising ? std::optional(best) : std::nullopt;
}

// Sealing is judged by its rate, and a PoSt by its wait. What does not fit takes for ever.
double Savings::seconds_with(const KeyShape& shape, const Hardware& hardware,
                             const EngineSettings& settings) const {
  try {
    const cuda::Forecast forecast =
        Expectation::of(id_, shape, hardware, settings).cases.back().forecast;
    return policy_of(id_.kind).lane == Lane::sealing ? forecast.sustained : forecast.alone;
  } catch (const Error&) {
    return INFINITY;
  }
}

unsigned Savings::percent_saved(double seconds) const {
  return seconds < seconds_ ? std::lround(100 * (1 - seconds / seconds_)) : 0;
}

// Of two that save as much, the cheaper comes first.
std::vector<Savings::Change> Savings::changes() const {
  std::vector<Change> changes;
  const auto consider = [&](std::string text,
                            const std::function<void(Hardware&, EngineSettings&)>& change) {
    Hardware hardware = hardware_;
    EngineSettings settings = settings_;
    change(hardware, settings);
    changes.push_back({std::move(text), percent_saved(seconds_with(shape_, hardware, settings))});
  };
  consider("removing gpus.vram_limit",
           [](Hardware&, EngineSettings& settings) { settings.device_budget.reset(); });
  if (has_derived_key(id_.kind)) changes.push_back({"a derived key", by_deriving()});
  consider("keeping the keys on an NVMe disk",
           [](Hardware& hardware, EngineSettings&) { hardware.rates.disk = kFastRates.disk; });
  consider("a host budget of " + format_size(kLargeBudget),
           [](Hardware&, EngineSettings& settings) { settings.host_budget = kLargeBudget; });
  consider("a PCIe 4 slot with 16 lanes",
           [](Hardware& hardware, EngineSettings&) { hardware.rates.bus = kFastRates.bus; });
  consider("a card with 24 GB", [](Hardware& hardware, EngineSettings& settings) {
    hardware.card_bytes = kLargeCard;
    settings.device_budget.reset();
  });
  return changes;
}

}  // namespace grotto::cli
