#include "backend/cpu/cpu_point_batch.h"
#include "backend/cuda/cuda_backend.h"
#include "backend/cuda/keys/cuda_point_batch.h"
#include "support/derivation_rig.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

class CudaDerivation : public testing::Test {
 protected:
  using Points = std::vector<Affine<G1>>;
  using Work = std::function<void(PointBatch&, Points& results)>;

  void SetUp() override {
    if (cuda::device_count() == 0) GTEST_SKIP() << "there is no GPU";
  }

  // With infinity, and with equal and opposite neighbours.
  Points awkward_points(size_t count) {
    Points points(count);
    for (size_t i = 0; i < count; ++i) {
      if (i % 8 == 1 || i % 8 == 3) {
        points[i] = i % 8 == 1 ? points[i - 1] : -points[i - 1];
      } else if (i % 16 != 4 && i % 8 != 5) {
        points[i] = (random.scalar() * Point<G1>::generator()).affine();
      }
    }
    return points;
  }

  static void expect_as_on_cpu(const Points& points, const Work& work) {
    const auto results_on = [&](const BatchDevice& device) {
      const auto batch = device.make_batch(std::bit_ceil(points.size()));
      Points results(points.size());
      batch->load(points);
      work(*batch, results);
      return results;
    };
    const Points wanted = results_on(cpu::batch_device());
    const Points found = results_on(cuda::batch_device(0, kGiB));
    for (size_t i = 0; i < points.size(); ++i) EXPECT_TRUE(found[i] == wanted[i]) << "point " << i;
  }

  Seeded random;
};

TEST_F(CudaDerivation, MultipliesByScalarsAtEveryEdgeOfTheSplit) {
  const Fr u(0xd201000000010000);
  std::vector<Fr> scalars = random.scalars(40);
  for (const Fr& centre : {Fr(), Fr(16), Fr(32), u, u * u, u * u * u, Fr(2).inverse(),
                           Fr::power_of_two(127), Fr::power_of_two(128), Fr::power_of_two(254)}) {
    for (const Fr& scalar : {centre - Fr(2), centre - Fr(1), centre, centre + Fr(1)})
      scalars.insert(scalars.end(), {scalar, -scalar});
  }
  Points points(scalars.size(), (random.scalar() * Point<G1>::generator()).affine());
  points[0] = {};
  expect_as_on_cpu(points, [&](PointBatch& batch, Points& results) {
    batch.multiply(scalars);
    batch.multiply(scalars);  // Now of points that are not affine.
    batch.store(results);
  });
}

TEST_F(CudaDerivation, TransformsRunsOfOddAndEvenDepth) {
  for (const size_t length : {2, 4, 8, 64, 128}) {
    SCOPED_TRACE(length);
    expect_as_on_cpu(awkward_points(3 * length), [&](PointBatch& batch, Points& results) {
      batch.transform(Domain::covering(length));
      batch.store(results);
    });
  }
}

TEST_F(CudaDerivation, SumsRunsOfAnyLength) {
  const std::vector<uint32_t> ends{2, 4, 6, 7, 8, 11, 16, 48, 81, 400};
  expect_as_on_cpu(awkward_points(ends.back()), [&](PointBatch& batch, Points& results) {
    batch.store_sums(ends, std::span(results).first(ends.size()));
  });
}

TEST_F(CudaDerivation, EqualsItsTrapdoorTwinThoughStoppedAndResumedOnASmallerCard) {
  const DerivationRig rig(1);
  const BatchDevice small = cuda::batch_device(0, 40 * kKiB);
  ASSERT_EQ(small.largest_capacity, 32);  // One column of a transform at a time.
  rig.derive_only(11, {cuda::batch_device(0, kGiB)});
  EXPECT_EQ(rig.derive({small}), 11);
  EXPECT_TRUE(rig.equals_its_twin());
}

}  // namespace
}  // namespace grotto::test
