// How bases are added into buckets, and how a card's timings decide it.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace grotto::cuda {

// XYZZ additions take half as many multiplications again as affine ones, but a fifth of the memory
// traffic. Mixed ones are affine for half of the windows, which are added beside the rest, so that
// the memory and the multipliers are both kept busy.
enum class Additions : uint8_t { xyzz, mixed, affine };

inline constexpr std::array kAllAdditions{Additions::xyzz, Additions::mixed, Additions::affine};

std::string_view name_of(Additions additions);
Additions parse_additions(std::string_view name);  // Throws bad_input.

// The seconds that one MSM took with each kind of addition. The kinds take turns, round after
// round.
struct AdditionTimes {
  static constexpr size_t kRounds = 5;

  Additions expected;  // For cards of this architecture.
  std::array<std::array<double, kRounds>, kAllAdditions.size()> seconds{};

  double quickest(Additions additions) const;

  // Another process on the card can only make a round slower. So the expected kind stands, unless
  // another beats its quickest round in all rounds but one.
  Additions best() const;

  std::string describe() const;
};

}  // namespace grotto::cuda
