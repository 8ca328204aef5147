#pragma once

#include "base/progress.h"
#include "derivation/step.h"

namespace grotto::derivation {

uint64_t free_disk_bytes(const std::filesystem::path& folder);

// The most that deriving has on disk at once, the result included.
uint64_t peak_disk_bytes(const Circuit& circuit);

struct Resources {
  BatchDevice device;
  uint64_t host_bytes = UINT64_MAX;
  std::function<uint64_t(const std::filesystem::path&)> free_disk = free_disk_bytes;
};

// The making of a derived key from a `.params` file alone. Its work is kept in a scratch folder, so
// another Derivation of the same job carries on where this one stops.
class Derivation {
 public:
  using StepDone = std::function<void(const std::string& name)>;

  // Finds what is left to do. Throws if the destination exists, if another process is at work on
  // it, or if memory or the disk is too small.
  Derivation(Job job, Resources resources);

  const Sizes& sizes() const { return sizes_; }
  const std::filesystem::path& scratch_path() const { return scratch_.path(); }
  size_t step_count() const { return steps_.size(); }
  size_t steps_done() const { return done_; }

  // `progress` counts from the derivation's very start, in units of roughly equal time. If it
  // throws, only the step under way is lost.
  void run(const Progress& progress, const StepDone& step_done);

 private:
  size_t count_finished_steps() const;
  void remove_spent_results() const;
  void check_room(const std::filesystem::path& folder, uint64_t need, std::string_view flag) const;

  Job job_;
  Resources resources_;
  Sizes sizes_;
  std::vector<Step> steps_;
  ScratchFolder scratch_;
  size_t done_;
};

}  // namespace grotto::derivation
