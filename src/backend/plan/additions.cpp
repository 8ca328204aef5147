#include "backend/plan/additions.h"

#include <algorithm>
#include <stdexcept>

#include "base/error.h"

namespace grotto::cuda {
namespace {

// The trial is one small MSM, so a narrower win may not carry over to a proof.
constexpr double kClearWin = 0.97;

}  // namespace

std::string_view name_of(Additions additions) {
  switch (additions) {
    case Additions::xyzz:
      return "xyzz";
    case Additions::mixed:
      return "mixed";
    case Additions::affine:
      return "affine";
  }
  throw std::logic_error("unknown additions");
}

Additions parse_additions(std::string_view name) {
  for (const Additions additions : kAllAdditions) {
    if (name == name_of(additions)) return additions;
  }
  throw bad_input("it must be auto, affine, mixed or xyzz");
}

double AdditionTimes::quickest(Additions additions) const {
  return std::ranges::min(seconds.at(static_cast<size_t>(additions)));
}

Additions AdditionTimes::best() const {
  const double to_beat = kClearWin * quickest(expected);
  Additions best = expected;
  for (const Additions rival : kAllAdditions) {
    const size_t wins = std::ranges::count_if(seconds.at(static_cast<size_t>(rival)),
                                              [&](double round) { return round < to_beat; });
    if (wins + 1 >= kRounds && quickest(rival) < quickest(best)) best = rival;
  }
  return best;
}

std::string AdditionTimes::describe() const {
  std::string text = fmt::format("{} additions are best; a trial MSM took", name_of(best()));
  for (const Additions additions : kAllAdditions) {
    text += fmt::format("{} {:.1f} ms with {}", additions == kAllAdditions.front() ? "" : ",",
                        1e3 * quickest(additions), name_of(additions));
  }
  return text;
}

}  // namespace grotto::cuda
