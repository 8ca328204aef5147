#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/plan/arena.h"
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

  // In a batch, each member's windows are numbered on from those of the member before.
  constexpr uint32_t first_bucket(unsigned window) const {
    return (window / count * row_count() + first_row(window % count)) << log_row_size();
  }
};

// In a list of where each scalar's base is, it marks a scalar that has none.
inline constexpr uint32_t kNoBase = 0xffffffff;

// What a batch of MSMs over the same bases will be given.
struct MsmShape {
  size_t coordinate_size;  // In bytes: 48 in G1 and 96 in G2.
  size_t terms;            // Of one member, in all its chunks.
  size_t chunk_terms;      // In one chunk. A chunk with more takes more passes.
  size_t chunk_bits = 0;   // The most bases in a chunk, if any lie under bits.
  size_t positions = 0;    // Of terms whose bases have to be looked up, at most, at once.
  size_t members = 1;      // At most.
};

// Some members of a batch, which add each base that lies under a bit only once. The base's pattern
// has a bit for each member, and says which bucket it goes to. No base goes to the bucket of 0.
struct BitSharers : IndexRange {
  static constexpr size_t kMost = 16;

  static std::vector<BitSharers> of_batch(size_t members);

  // Each group's buckets follow those of the group before, which is full.
  constexpr size_t first_bucket() const { return first / kMost << kMost; }
  constexpr size_t bucket_count() const { return size_t{1} << count; }
};

// How the terms of a chunk are divided. A pass takes this many of its terms, and this many of
// the windows of the whole batch.
struct PassSize {
  size_t terms;
  unsigned windows;
};

// How a list of entries is cut up for batched affine additions. Each thread advances many slices
// together, one entry at a time.
struct AffineSlices {
  static constexpr uint32_t kInterleaved = 32;  // Slices' states are laid out in groups of so many.

  uint32_t length;  // It is odd, so that transposing meets no conflicts in shared memory.
  uint32_t count;
  uint32_t threads;
};

// What one stream needs for a pass. Points are counted in bytes, since either group's may go there.
struct PassScratch {
  struct Spills {
    DeviceSpan<uint32_t> buckets;
    DeviceSpan<uint8_t> sums;
  };

  std::array<DeviceSpan<uint32_t>, 2> entry_buckets;  // Sorting goes back and forth between two.
  std::array<DeviceSpan<uint32_t>, 2> entry_bases;
  DeviceSpan<uint8_t> for_sorting;

  DeviceSpan<uint32_t> affine_sum_buckets;
  DeviceSpan<uint8_t> affine_sums;
  DeviceSpan<uint8_t> affine_sums_of_halves;
  DeviceSpan<uint8_t> slice_states;
  DeviceSpan<uint8_t> denominator_products;
  DeviceSpan<uint8_t> products_of_teams;
  DeviceSpan<uint32_t> arrivals_in_teams;

  std::array<Spills, 2> spills;
};

struct MsmMemory {
  static constexpr unsigned kStreams = 2;

  std::array<PassScratch, kStreams> scratch;
  DeviceSpan<uint32_t> positions;
  DeviceSpan<uint8_t> buckets;  // Those of each MSM of the batch, one after another.
  DeviceSpan<uint8_t> pattern_buckets;
};

// How one MSM is divided to fit its memory. All its buckets last from start to end. A pass lists,
// sorts and adds the digits of some windows of some terms, and each of two streams runs a pass at a
// time.
struct MsmRecipe {
  static constexpr unsigned kStreams = MsmMemory::kStreams;
  static constexpr unsigned kMostWindows = 32;
  static constexpr unsigned kMostRows = 2 * kMostWindows;
  static constexpr size_t kMostBases = size_t{1} << 28;  // In a chunk.
  static constexpr unsigned kLongestAffineSlice = 127;
  static constexpr unsigned kSpillSliceLength = 8;

  Tuning tuning;
  MsmShape shape;
  Windows windows;
  size_t entries;  // The most in one pass.

  // If so, no bucket is kept for a whole digit. The affine sums of a pass each go to one bucket for
  // the low half of the digit and to another for the high half. That trades the folding of
  // millions of buckets for affine additions, and pays where each bucket would be met only once.
  bool halves_digits = false;

  bool runs_beside_affine_additions = false;  // See on_stream.

  // The quickest recipe that fits in `memory`.
  static std::optional<MsmRecipe> choose(const Tuning& tuning, const MsmShape& shape,
                                         size_t memory);

  PassSize pass_size(size_t chunk_terms, size_t members) const;

  // With mixed additions the main stream's are affine, and the other's are not.
  MsmRecipe on_stream(size_t stream) const;

  // False if the list is too short, or its buckets too empty, for affine additions to pay.
  bool adds_affinely(size_t entry_count, size_t bucket_count) const;
  AffineSlices affine_slices(size_t entry_count) const;

  // How many entries a thread adds up in XYZZ coordinates.
  size_t slice_length(size_t entry_count) const;

  // The lengths of the arrays in a PassScratch.
  size_t list_capacity() const { return entries + kLongestAffineSlice; }
  size_t most_affine_slices(size_t entry_count) const;
  size_t most_affine_threads() const;
  size_t most_affine_sums() const;
  size_t most_spills() const;

  // A batch that has only bits for scalars needs no windows.
  unsigned window_count() const { return shape.terms == 0 ? 0 : windows.count; }

  // The buckets that are kept, which are those of the windows unless digits are halved.
  unsigned log_row_size() const {
    return halves_digits ? (windows.log_row_size() + 1) / 2 : windows.log_row_size();
  }
  size_t buckets_kept_for(size_t window_buckets) const {
    return (window_buckets >> windows.log_row_size()) * (halves_digits ? 2 : 1) << log_row_size();
  }
  size_t bucket_count() const {  // For each member.
    return buckets_kept_for(windows.first_bucket(window_count()));
  }
  size_t pattern_bucket_count(size_t members) const;

  MsmMemory take_memory(Arena& arena) const;
  size_t memory_size() const;

  double cost() const;  // Of one member's terms, in mixed XYZZ additions.
};

}  // namespace grotto::cuda
