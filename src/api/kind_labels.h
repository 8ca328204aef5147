// How cuzk spells the kinds of proof.
#pragma once

#include "filecoin/circuit_id.h"

namespace grotto {

inline std::string status_label(ProofKind kind) {
  return std::array{"porep-c2", "snap-update", "window-post", "winning-post"}.at(
      static_cast<size_t>(kind));
}

inline std::string metric_label(ProofKind kind) {
  std::string label = status_label(kind);
  std::ranges::replace(label, '-', '_');
  return label;
}

}  // namespace grotto
