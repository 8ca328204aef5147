// What to expect of a machine, for `grotto plan` and `grotto doctor`.
#pragma once

#include "backend/plan/forecast.h"
#include "engine/settings.h"
#include "filecoin/key_directory.h"

namespace grotto::cli {

// One card and its host, real or described. The defaults are an RTX 3090's.
struct Hardware {
  std::string name = "the described card";
  cuda::Card card;
  uint64_t card_bytes = 24 * kGiB;
  cuda::Rates rates;
  bool is_bus_assumed = true;
  bool is_disk_assumed = true;
  std::optional<cuda::Additions> additions;  // By default, those of its architecture.

  // Measures its bus, unless the card is too full or too faulty for that.
  static Hardware of(const DeviceInfo& gpu);
};

// Reads some of the key, once for all the cards. Without a sound file their disk rate is assumed.
void measure_disk(const KeyDirectory& keys, const CircuitId& id, std::span<Hardware> cards);

struct Expectation {
  // For one kind of input, such as an empty sector. The times include making the witnesses.
  struct Case {
    std::string_view input;
    cuda::Forecast forecast;
  };

  cuda::MemoryPlan plan;
  uint64_t copy_bytes;
  std::vector<Case> cases;

  // Throws with Cause::unsupported if the circuit does not fit the card or the host's budget.
  static Expectation of(const CircuitId& id, const KeyShape& shape, const Hardware& hardware,
                        const EngineSettings& settings);
};

std::string_view limit_name(cuda::Forecast::Limit limit);

}  // namespace grotto::cli
