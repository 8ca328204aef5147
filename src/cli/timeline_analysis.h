#pragma once

#include <string>
#include <vector>

#include "api/timeline.pb.h"

namespace grotto::cli {

struct IdleGap {
  double start;
  double end;
  // The stage that the next partition's job spent most of the gap in, or "no work" if it had not
  // yet arrived. A gap that has not ended is put down to the device's state, or to a stage that is
  // under way. One that a job spent without ever being proved is "unfinished".
  std::string cause;
};

struct DeviceUse {
  double start = 0;
  double end = 0;
  std::vector<IdleGap> gaps;

  double busy_share() const;
};

// Of two stages that are under way: work before waiting, and then the one that has lasted longer.
bool is_likelier_hold_up(const v1::StageSpan& span, const v1::StageSpan& other);

// How a device was used between two times.
DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device, double start, double end);

// The same, from its first work in the timeline to its last, or until now if any job is under way.
DeviceUse analyse_device(const v1::Timeline& timeline, uint32_t device);

}  // namespace grotto::cli
