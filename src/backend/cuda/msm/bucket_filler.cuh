#pragma once

#include "backend/cuda/launch.cuh"
#include "backend/cuda/msm/affine_sums.cuh"

namespace grotto::cuda {

// G1's additions fit 168 registers; G2's take all 255.
template <class F>
using PointShape = LaunchShape<128, std::is_same_v<F, BaseField> ? 3 : 2>;

// Adds lists of entries to buckets, on one stream.
template <class F>
class BucketFiller {
 public:
  BucketFiller(const MsmRecipe& recipe, const PassScratch& scratch)
      : recipe_(recipe),
        sum_buckets_(scratch.affine_sum_buckets),
        sums_(scratch.affine_sums.holding<AffinePoint<F>>().data),
        prepared_(scratch.prepared_additions.holding<PreparedAddition<F>>().data),
        products_(scratch.denominator_products.holding<F>().data),
        spills_{Spills(scratch.spills[0]), Spills(scratch.spills[1])} {}

  void add(const Stream& stream, const Entries& entries, const AffinePoint<F>* bases,
           XyzzPoint<F>* buckets) const {
    if (const auto slices = recipe_.affine_slices(entries.count, entries.bucket_count)) {
      const auto sum_buckets = sum_buckets_.subspan(0, slices->count + entries.bucket_count);
      stream.fill(sum_buckets.bytes(), 0xff);
      sum_slices(stream, entries, *slices, bases);
      add_in_xyzz(stream, sum_buckets.data, {sums_, nullptr}, sum_buckets.size, buckets);
    } else {
      add_in_xyzz(stream, entries.buckets, {bases, entries.bases}, entries.count, buckets);
    }
  }

 private:
  struct Spills {
    explicit Spills(const PassScratch::Spills& memory)
        : buckets(memory.buckets.data), sums(memory.sums.holding<XyzzPoint<F>>().data) {}

    uint32_t* buckets;
    XyzzPoint<F>* sums;
  };

  // A kernel for each step, so that a more urgent proof never waits long for the card.
  void sum_slices(const Stream& stream, const Entries& entries, const AffineSlices& slices,
                  const AffinePoint<F>* bases) const {
    const auto additions = [&](uint32_t step) {
      if (step == 0 || step == slices.length) return AffineAdditions{};
      const size_t first = size_t{step - 1} * slices.count;
      return AffineAdditions{entries.spare[0] + first, entries.spare[1] + first};
    };
    launch(stream, slices.count,
           StartSums<F>{entries, slices, bases, sum_buckets_.data, sums_, additions(1)});
    for (uint32_t step = 0; step < slices.length; ++step) {
      launch<PointShape<F>>(stream, slices.threads,
                            AdvanceSums<F>{slices, additions(step), additions(step + 1),
                                           step % 2 == 1, bases, sums_, prepared_, products_});
    }
  }

  void add_in_xyzz(const Stream& stream, const uint32_t* entry_buckets,
                   const AffineAddends<F>& addends, uint32_t count, XyzzPoint<F>* buckets) const {
    const auto round = [&]<class Addends>(const uint32_t* from, Addends points, uint32_t length,
                                          const Spills& to) {
      const uint32_t slices = divide_up(count, length);
      launch<PointShape<F>>(
          stream, slices,
          AddSlice<F, Addends>{from, points, count, length, buckets, to.buckets, to.sums});
      count = slices;
    };
    round(entry_buckets, addends, recipe_.slice_length(count), spills_[0]);
    // The first slice never spills.
    for (size_t from = 0; count > 1; from ^= 1) {
      round(spills_[from].buckets, spills_[from].sums, MsmRecipe::kSpillSliceLength,
            spills_[from ^ 1]);
    }
  }

  MsmRecipe recipe_;
  DeviceSpan<uint32_t> sum_buckets_;
  AffinePoint<F>* sums_;
  PreparedAddition<F>* prepared_;
  F* products_;
  std::array<Spills, 2> spills_;
};

}  // namespace grotto::cuda
