#pragma once

#include <string>
#include <vector>

#include "api/timeline.pb.h"

namespace grotto::cli {

struct IdleGap {
  double start;
  double end;
  // The stage that the next partition's job spent most of the gap in, or "no work" if it had not
  // yet arrived.
  std::string cause;
};

struct DeviceUse {
  double start = 0;
  double end = 0;
  std::vector<IdleGap> gaps;

  double busy_share() const;
};

// How a device was used between two times.
DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device, double start, double end);

// The same, from its first work in the timeline to its last.
DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device);

}  // namespace grotto::cli
