#pragma once

#include <cstddef>
#include <cstdint>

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
};

// How one MSM is divided to fit its scratch memory. A pass sorts the digits of some windows of
// some points: either many windows of all the points, or one window of a chunk of them.
struct MsmPlan {
  // Buckets are folded in groups of this many, twice in each pass, so a row holds at least 2^8.
  static constexpr unsigned kLogFold = 4;
  static constexpr unsigned kMostWindows = Windows::kTotalBits / (2 * kLogFold + 1);
  static constexpr unsigned kMostRows = 2 * kMostWindows;
  static constexpr unsigned kSpillSliceLength = 8;

  Windows windows;
  size_t windows_per_pass;
  size_t points_per_pass;

  // The plan with the fewest additions that fits. `bucket_size` is in bytes.
  static MsmPlan choose(size_t point_count, size_t bucket_size, size_t scratch_size);

  // For adding up to `point_count` points into a single bucket.
  static MsmPlan choose_for_sum(size_t point_count, size_t bucket_size, size_t scratch_size);

  size_t entries() const { return windows_per_pass * points_per_pass; }
  size_t buckets() const {
    return size_t{windows.first_row(windows_per_pass)} << windows.log_row_size();
  }

  // How many entries a thread adds up: enough to make spills rare, few enough to fill the card.
  size_t slice_length() const;
  size_t spills() const { return entries() / slice_length() + 1; }
  size_t second_spills() const { return spills() / kSpillSliceLength + 1; }
  size_t folded_points() const {
    return size_t{2} * windows.row_count() << (windows.log_row_size() - 2 * kLogFold);
  }
  size_t sort_scratch_size() const { return entries() + (1 << 18); }

  size_t scratch_size(size_t bucket_size) const;
};

}  // namespace grotto::cuda
