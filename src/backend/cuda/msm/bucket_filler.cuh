#pragma once

#include "backend/cuda/msm/affine_sums.cuh"

namespace grotto::cuda {

// Adds lists of entries to buckets, on one stream.
template <class F>
class BucketFiller {
 public:
  BucketFiller(const MsmRecipe& recipe, const PassScratch& scratch, const Stream& stream)
      : recipe_(recipe),
        scratch_(scratch),
        stream_(stream),
        spills_{Spills(scratch.spills[0]), Spills(scratch.spills[1])} {}

  void add(const Entries& entries, const StoredAffine<F>* bases, StoredXyzz<F>* buckets) const {
    add(entries, bases, points_in(scratch_.affine_sums), buckets);
  }

  // See MsmRecipe::halves_digits.
  void add_to_halves(const Entries& entries, const StoredAffine<F>* bases,
                     StoredXyzz<F>* buckets) const {
    StoredAffine<F>* sums = points_in(scratch_.affine_sums);
    const DeviceSpan<uint32_t> sum_buckets = sum_slices(entries, bases, sums);
    add(EntryLister(scratch_).list_halves(stream_, sum_buckets, entries.bucket_count, recipe_),
        sums, points_in(scratch_.affine_sums_of_halves), buckets);
  }

 private:
  struct Spills {
    explicit Spills(const PassScratch::Spills& memory)
        : buckets(memory.buckets.data), sums(memory.sums.holding<StoredXyzz<F>>().data) {}

    uint32_t* buckets;
    StoredXyzz<F>* sums;
  };

  static StoredAffine<F>* points_in(DeviceSpan<uint8_t> memory) {
    return memory.holding<StoredAffine<F>>().data;
  }

  void add(const Entries& entries, const StoredAffine<F>* bases, StoredAffine<F>* sums,
           StoredXyzz<F>* buckets) const {
    if (recipe_.adds_affinely(entries.count, entries.bucket_count)) {
      const DeviceSpan<uint32_t> sum_buckets = sum_slices(entries, bases, sums);
      add_in_xyzz(sum_buckets.data, {sums, nullptr}, sum_buckets.size, buckets);
    } else {
      add_in_xyzz(entries.buckets, {bases, entries.bases}, entries.count, buckets);
    }
  }

  // Returns the bucket of each of the sums.
  DeviceSpan<uint32_t> sum_slices(const Entries& entries, const StoredAffine<F>* bases,
                                  StoredAffine<F>* sums) const {
    const AffineSlices slices = recipe_.affine_slices(entries.count);
    const auto sum_buckets =
        scratch_.affine_sum_buckets.subspan(0, slices.count + entries.bucket_count);
    stream_.fill(sum_buckets.bytes(), 0xff);
    const Steps steps = list_steps(stream_, entries, slices);
    stream_.fill(scratch_.arrivals_in_teams.bytes(), 0);
    const SharedInversion<F> inversion{scratch_.denominator_products.holding<F>().data,
                                       scratch_.products_of_teams.holding<F>().data,
                                       scratch_.arrivals_in_teams.data, slices.threads};
    // A kernel for each step, so that a more urgent proof never waits long for the card.
    for (uint32_t step = 0; step < slices.length; ++step) {
      launch_for_points<F>(
          stream_, slices.threads,
          AdvanceSums<F>{steps, step, bases, scratch_.slice_states.holding<uint4>().data, inversion,
                         sum_buckets.data, sums});
    }
    return sum_buckets;
  }

  void add_in_xyzz(const uint32_t* entry_buckets, const AffineAddends<F>& addends, uint32_t count,
                   StoredXyzz<F>* buckets) const {
    const auto round = [&]<class Addends>(const uint32_t* from, Addends points, uint32_t length,
                                          const Spills& to) {
      const uint32_t slices = divide_up(count, length);
      launch_for_points<F>(
          stream_, slices,
          AddSlice<F, Addends>{from, points, count, length, buckets, to.buckets, to.sums});
      count = slices;
    };
    round(entry_buckets, addends, recipe_.slice_length(count), spills_[0]);
    // The first slice never spills.
    for (size_t from = 0; count > 1; from ^= 1) {
      round(spills_[from].buckets, XyzzAddends<F>{spills_[from].sums}, MsmRecipe::kSpillSliceLength,
            spills_[from ^ 1]);
    }
  }

  MsmRecipe recipe_;
  PassScratch scratch_;
  const Stream& stream_;
  std::array<Spills, 2> spills_;
};

}  // namespace grotto::cuda
