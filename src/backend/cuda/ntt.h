#pragma once

#include <vector>

#include "algebra/domain.h"
#include "backend/cuda/transfer.h"

namespace grotto::cuda {

// One direction of the transform between a polynomial's values on the points shift · ω^i, in
// natural order, and its coefficients, in bit-reversed order. Interpolation leaves out the division
// by n.
//
// It takes up to three passes over memory. Each views the vector as matrices of `rows` by `stride`
// elements and transforms their columns in shared memory. What makes a column's transform part of
// the whole one, coset included, is one factor for each element.
class Ntt {
 public:
  enum class Direction : uint8_t { evaluate, interpolate };

  using RootPiece = std::array<uint64_t, 2>;
  static constexpr unsigned kPiecesInRoot = 8;

  struct Pass {
    static constexpr unsigned kMaxLogRows = 9;
    static constexpr unsigned kLogLowColumns = 9;

    unsigned log_rows;
    unsigned log_stride;
    // Half of the roots of unity of order `rows`, as fixed factors. The same piece of each lies
    // together, so that threads with neighbouring roots read neighbouring memory.
    DeviceSpan<RootPiece> roots;
    // An element's factor is low[row][low bits of column] · high[row][the rest]. Either table is
    // empty where it would hold only ones.
    DeviceSpan<Fr> low;
    DeviceSpan<Fr> high;
  };

  Ntt(Arena& arena, const TileShape& tile, const Domain& domain, const Fr& shift,
      Direction direction);

  void upload(Transfer& transfer) const;
  void run(const Stream& stream, DeviceSpan<Fr> data) const;

 private:
  TileShape tile_;
  Domain domain_;
  Fr shift_;
  Direction direction_;
  std::vector<Pass> passes_;
};

}  // namespace grotto::cuda
