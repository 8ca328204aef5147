#pragma once

#include "groth16/backend.h"

namespace grotto {

// From best to worst. Only a device that is serving is given work, and a GPU is checked at the
// start and after each fault.
enum class Service : uint8_t {
  serving,
  checking,  // Its known-answer test is next, or under way.
  crowded,   // Another process has left no memory for that test, which is tried until it has some.
  stalled,   // Its work has stopped, and has been taken from it.
  out,       // Until the process ends.
};

inline std::string_view service_name(Service service) {
  return std::array{"in service", "being checked", "waiting for memory", "stalled",
                    "out of service"}
      .at(static_cast<size_t>(service));
}

enum class Fault : uint8_t { error, wrong_proof, stall };

struct DeviceStatus : DeviceInfo {
  Service service = Service::checking;
  std::string reason;       // For the latest change of service.
  uint64_t free_bytes = 0;  // Filled in only by Engine::devices.
  bool is_paused = false;  // By an operator, so it is given work only if no other device can do it.

  // A check takes only a moment, so the device keeps its keys and its running work meanwhile.
  bool is_in_trouble() const { return service > Service::checking; }

  // Such as "GPU 1 (NVIDIA RTX A5000, …) is out of service: it failed its known-answer test".
  std::string describe() const {
    return fmt::format("{} ({}) is {}{}{}", label(), full_name(), service_name(service),
                       reason.empty() ? "" : ": ", reason);
  }
};

}  // namespace grotto
