// The parts of `grotto doctor`, in the order that they run.
#pragma once

#include "base/error.h"
#include "cli/doctor/findings.h"
#include "sectors/readers.h"
#include "service/config/config.h"

namespace grotto::cli {

void examine_config(const Config& config, Findings& findings);

// Returns the devices that the daemon would use, or none if it would not start.
Backends examine_devices(const Config& config, Findings& findings);

void examine_memory(const Config& config, Findings& findings);

// The connection to each Lotus miner in both directions, and its stores.
void examine_lotus(const Config& config, sectors::Readers& readers, Findings& findings);

// Whether systemd would delete the keys as old temporary files.
void examine_cleaning(const Config& config, Findings& findings);

// A sound key, and the indices of the devices that it fits.
struct UsableKey {
  CircuitId id;
  std::vector<size_t> devices;
};

// The named circuits, or else all that have a file or are to be preloaded.
std::vector<UsableKey> examine_keys(const Config& config, std::vector<CircuitId> named,
                                    const Backends& backends, Findings& findings);

// The known-answer test comes first. On one device at a time, so that a sound card cannot cover for
// a faulty one.
void prove_samples(const Config& config, const std::vector<UsableKey>& keys, Backends backends,
                   Findings& findings);

}  // namespace grotto::cli
