#include "filecoin/circuit_id.h"

#include "base/bytes.h"
#include "base/error.h"

namespace grotto {
namespace {

struct SizeFacts {
  unsigned height;
  std::string_view short_name;
  std::string_view long_name;
};

constexpr std::array<SizeFacts, SectorSize::kCount> kSizes{{{6, "2k", "2KiB"},
                                                            {18, "8m", "8MiB"},
                                                            {24, "512m", "512MiB"},
                                                            {30, "32g", "32GiB"},
                                                            {31, "64g", "64GiB"}}};

}  // namespace

SectorSize SectorSize::of_height(unsigned height) {
  for (unsigned index = 0; index < kCount; ++index) {
    if (kSizes[index].height == height) return SectorSize(index);
  }
  throw bad_input("no sector size has 2^{} nodes", height);
}

std::optional<SectorSize> SectorSize::named(std::string_view name) {
  const std::string lower = to_lower(name);
  for (unsigned index = 0; index < kCount; ++index) {
    const std::string stem(kSizes[index].short_name);
    if (lower == stem || lower == stem + "b" || lower == stem + "ib") return SectorSize(index);
  }
  return std::nullopt;
}

unsigned SectorSize::height() const { return kSizes[index_].height; }
std::string_view SectorSize::short_name() const { return kSizes[index_].short_name; }
std::string_view SectorSize::long_name() const { return kSizes[index_].long_name; }

std::vector<CircuitId> CircuitId::all() {
  std::vector<CircuitId> ids;
  for (const ProofKind kind : kProofKinds) {
    for (const SizeFacts& size : kSizes) ids.push_back({kind, SectorSize::of_height(size.height)});
  }
  return ids;
}

CircuitId CircuitId::parse(std::string_view name) {
  const size_t hyphen = name.find('-');
  const auto* kind = std::ranges::find(kProofKinds, to_lower(name.substr(0, hyphen)), kind_name);
  const auto size = SectorSize::named(name.substr(hyphen + 1));
  if (kind != kProofKinds.end() && size) return {*kind, *size};
  throw bad_input(
      "{} is not a circuit id: join porep, snap, wpost or winning to 2k, 8m, 512m, 32g or 64g "
      "with a hyphen",
      quote(name));
}

std::string CircuitId::name() const {
  return fmt::format("{}-{}", kind_name(kind), size.short_name());
}

}  // namespace grotto
