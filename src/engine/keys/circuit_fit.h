#pragma once

#include "engine/settings.h"
#include "filecoin/circuit_id.h"

namespace grotto {

// Whether a circuit's jobs could ever be proved within the budgets, with nothing else running.
struct CircuitFit {
  struct OnDevice {
    Footprint footprint;  // With its pool to itself.
    Footprint least;
    std::optional<Error> misfit;
    uint64_t copy_bytes = 0;  // What the host's copy of the streamed bases would take.
  };

  std::vector<OnDevice> devices;
  uint64_t witness_bytes = 0;  // Of one partition.
  std::optional<Error> witness_misfit;

  static CircuitFit of(const CircuitId& id, const KeyShape& shape, const Backends& backends,
                       const EngineSettings& settings);

  // For devices that have no back end, given each one's footprint.
  static CircuitFit of(const CircuitId& id, const Circuit& circuit,
                       const std::vector<DeviceInfo>& devices,
                       const std::function<Footprint(size_t device, const Room&)>& footprint_in,
                       const EngineSettings& settings);

  // Why no job can be proved, if none can. A key need fit only one device.
  std::optional<Error> misfit() const;
};

}  // namespace grotto
