#pragma once

#include <vector>

#include "algebra/curve.h"
#include "base/prefetch.h"

namespace grotto {

// Additions in affine form that wait to share one inversion. Each then takes six multiplications,
// where the best projective form takes ten.
template <class Group>
class AffineBatch {
 public:
  explicit AffineBatch(size_t capacity) : additions_(capacity) {}

  // Queues sum += addend, or sum -= addend. Both must be finite, differ in x, and stay as they are
  // until the flush.
  void add(Affine<Group>& sum, const Affine<Group>& addend, bool subtracts = false) {
    Addition& next = additions_.at(size_++);
    next.sum = &sum;
    next.addend = &addend;
    next.subtracts = subtracts;
    next.run.set_difference(addend.x, sum.x);
    if (size_ == 1) {
      next.runs_so_far = next.run;
    } else {
      next.runs_so_far.set_product(additions_[size_ - 2].runs_so_far, next.run);
    }
  }

  void flush() {
    if (size_ == 0) return;
    Field inverse = additions_[size_ - 1].runs_so_far.inverse();
    for (size_t i = size_ - 1; i > 0; --i) {
      prefetch(*additions_[i - 1].sum);
      prefetch(*additions_[i - 1].addend);
      additions_[i].finish(inverse * additions_[i - 1].runs_so_far);
      inverse.set_product(inverse, additions_[i].run);
    }
    additions_[0].finish(inverse);
    size_ = 0;
  }

 private:
  using Field = typename Group::Field;

  struct Addition {
    Affine<Group>* sum;
    const Affine<Group>* addend;
    bool subtracts;
    Field run;          // The slope's denominator.
    Field runs_so_far;  // Their product.

    // To subtract, the slope is kept with the opposite sign.
    void finish(const Field& inverse_run) const {
      auto& [x, y] = *sum;
      const Field slope = (subtracts ? addend->y + y : addend->y - y) * inverse_run;
      const Field old_x = x;
      x.set_difference(slope * slope - addend->x, old_x);
      y.set_difference(slope * (subtracts ? x - old_x : old_x - x), y);
    }
  };

  std::vector<Addition> additions_;
  size_t size_ = 0;
};

}  // namespace grotto
