#include "engine/job.h"

namespace grotto {

Priority default_priority(ProofKind kind) {
  if (kind == ProofKind::winning) return Priority::critical;
  return kind == ProofKind::wpost ? Priority::high : Priority::normal;
}

Lane lane_of(ProofKind kind) {
  if (kind == ProofKind::winning) return Lane::critical;
  return kind == ProofKind::wpost ? Lane::high : Lane::normal;
}

}  // namespace grotto
