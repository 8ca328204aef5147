#pragma once

#include <deque>
#include <vector>

#include "backend/cuda/runtime/runtime.h"

namespace grotto::cuda {

// Times consecutive stages on the device.
class StageClock {
 public:
  explicit StageClock(const Stream& stream) : stream_(stream) {}

  void start() const { start_.record(stream_); }
  void end_stage(std::string_view stage) {
    stages_.emplace_back(stage, Event()).second.record(stream_);
  }

  // Waits for the last stage. Its end is when the host hears of it.
  std::vector<Span> finish() const {
    const Event& last = stages_.back().second;
    last.wait();
    const Clock::time_point end = Clock::now();
    std::vector<Span> spans;
    spans.reserve(stages_.size());
    for (const auto& [stage, event] : stages_) {
      spans.push_back({stage, spans.empty() ? end - last.since(start_) : spans.back().end,
                       end - last.since(event)});
    }
    return spans;
  }

 private:
  const Stream& stream_;
  Event start_;
  std::deque<std::pair<std::string_view, Event>> stages_;
};

}  // namespace grotto::cuda
