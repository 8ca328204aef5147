// How cuzk spells the kinds of proof.
#pragma once

#include "filecoin/circuit_id.h"

namespace grotto {

// In place of a kind or a miner that a request does not name.
inline constexpr const char* kUnknownLabel = "unknown";

inline std::string status_label(ProofKind kind) {
  return by_kind(kind, {"porep-c2", "snap-update", "window-post", "winning-post"});
}

inline std::string metric_label(ProofKind kind) {
  std::string label = status_label(kind);
  std::ranges::replace(label, '-', '_');
  return label;
}

}  // namespace grotto
