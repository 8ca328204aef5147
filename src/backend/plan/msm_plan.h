#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/plan/tuning.h"

namespace grotto::cuda {

// How the scalars are cut into signed digits. The windows span 256 bits, the low ones a bit wider
// than the rest where they do not divide evenly. Buckets come in rows of one size: a narrow window
// has one row and a wide window two.
struct Windows {
  static constexpr unsigned kTotalBits = 256;

  unsigned count;

  constexpr unsigned narrow_width() const { return kTotalBits / count; }
  constexpr unsigned wide_count() const { return kTotalBits % count; }
  constexpr unsigned wide_below(unsigned window) const {
    return window < wide_count() ? window : wide_count();
  }

  constexpr unsigned first_bit(unsigned window) const {
    return window * narrow_width() + wide_below(window);
  }
  constexpr unsigned width(unsigned window) const {
    return first_bit(window + 1) - first_bit(window);
  }

  constexpr unsigned log_row_size() const { return narrow_width() - 1; }
  constexpr unsigned first_row(unsigned window) const { return window + wide_below(window); }
  constexpr unsigned row_count() const { return first_row(count); }
  constexpr uint32_t first_bucket(unsigned window) const {
    return first_row(window) << log_row_size();
  }
};

// What an MSM will be given.
struct MsmShape {
  size_t coordinate_size;  // In bytes: 48 in G1 and 96 in G2.
  size_t terms;            // In all its chunks.
  size_t chunk_terms;      // At most, in one.
  size_t chunk_bits = 0;   // Likewise, of the bases that lie under bits.
};

// How a list of entries is cut up for batched affine additions. Each thread advances many slices
// together, one entry at a time.
struct AffineSlices {
  uint32_t length;
  uint32_t count;
  uint32_t threads;
};

// How one MSM is divided to fit its memory. All its buckets last from start to end. A pass lists,
// sorts and adds the digits of some windows of some terms, and each lane runs a pass at a time.
struct MsmPlan {
  static constexpr unsigned kLanes = 2;
  static constexpr unsigned kMostWindows = 32;
  static constexpr unsigned kMostRows = 2 * kMostWindows;
  static constexpr unsigned kLongestAffineSlice = 32;
  static constexpr unsigned kSpillSliceLength = 8;

  Tuning tuning;
  MsmShape shape;
  Windows windows;
  size_t entries;  // The most in one pass.

  // The quickest plan whose scratch, with the buckets of `batch_size` such MSMs, fits in `memory`.
  static std::optional<MsmPlan> choose(const Tuning& tuning, const MsmShape& shape, size_t memory,
                                       size_t batch_size = 1);

  size_t terms_per_pass() const;
  unsigned windows_per_pass() const;

  // Nothing if the list is too short, or its buckets too empty, for affine additions to pay.
  std::optional<AffineSlices> affine_slices(size_t entry_count, size_t bucket_count) const;

  // How many entries a thread adds up in XYZZ coordinates.
  size_t slice_length(size_t entry_count) const;

  // The lengths of the arrays in a lane's scratch memory.
  size_t list_capacity() const { return entries + kLongestAffineSlice; }
  size_t sort_scratch_size() const { return entries + (1 << 18); }
  size_t most_affine_slices() const;
  size_t most_affine_threads() const;
  size_t most_affine_sums() const;
  size_t most_spills() const;

  // One more than the windows have, for the bases under set bits.
  size_t bucket_count() const { return windows.first_bucket(windows.count) + 1; }

  size_t buckets_size() const { return bucket_count() * 4 * shape.coordinate_size; }
  size_t scratch_size() const;

  double cost() const;  // In mixed XYZZ additions.
};

}  // namespace grotto::cuda
