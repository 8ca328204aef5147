// Sums of many points on the host's threads. Bases are passed by address, so that a caller can
// pick them out of a key without copying.
#pragma once

#include <span>

#include "algebra/curve.h"

namespace grotto {

template <class Group>
using BaseList = std::span<const Affine<Group>* const>;

template <class Group>
Point<Group> sum_points(BaseList<Group> bases);

// Σ scalars[i] · bases[i]
template <class Group>
Point<Group> multi_scalar_multiply(BaseList<Group> bases, std::span<const Fr> scalars);

}  // namespace grotto
