#include <tbb/task_arena.h>

#include <numeric>

#include "algebra/affine_batch.h"
#include "algebra/batch_inverse.h"
#include "algebra/domain.h"
#include "algebra/linear_form.h"
#include "algebra/msm.h"
#include "support/helpers.h"
#include "support/msm_cases.h"

namespace grotto::test {
namespace {

TEST(Fr, RefusesTheModulusAndAcceptsOneLess) {
  Bytes32 bytes = (-Fr::one()).to_bytes();
  EXPECT_EQ(Fr::from_bytes(bytes), -Fr(1));
  ++bytes[0];
  EXPECT_EQ(Fr::from_bytes(bytes), std::nullopt);
}

TEST(Fr, BatchInverseMatchesSingleInverses) {
  const std::vector<Fr> values = Seeded().scalars(33);
  std::vector<Fr> inverses = values;
  invert_all(std::span(inverses));
  for (size_t i = 0; i < values.size(); ++i) EXPECT_EQ(inverses[i], values[i].inverse());
}

TEST(LinearForm, MatchesMultiplyingAndAdding) {
  Seeded random;
  const Fr largest = std::bit_cast<Fr>((-Fr::one()).limbs());  // As it is held in memory.
  const std::array extremes{Fr(), Fr::one(), -Fr::one(), largest};
  for (size_t trial = 0; trial < 2000; ++trial) {
    const auto draw = [&] {
      std::vector<Fr> values = random.scalars(trial < 20 ? LinearForm::kMaxSize : trial % 14);
      for (Fr& value : values) {
        if (random.integer() % 3 < trial % 4) value = extremes[random.integer() % extremes.size()];
      }
      return values;
    };
    const LinearForm form(draw());
    const std::vector<Fr> x = draw();
    ASSERT_EQ(form(x), std::inner_product(x.begin(), x.end(), form.coefficients().begin(), Fr()));
  }
}

// Such a sum comes out of the reduction as r itself.
TEST(LinearForm, GivesZeroWhenItsTermsCancel) {
  const Fr x = Seeded().scalar();
  EXPECT_EQ(LinearForm({Fr(3), -Fr(3)})(std::array{x, x}), Fr());
}

TEST(Domain, HasARootOfExactlyItsOrder) {
  for (const size_t rows : {2, 5, 1024, 130'278'869}) {
    const Domain domain = Domain::covering(rows);
    EXPECT_EQ(domain.size(), std::bit_ceil(rows));
    EXPECT_EQ(domain.root().pow(domain.size() / 2), -Fr::one());
  }
}

TEST(Pairing, IsBilinear) {
  const Fr x = Seeded().scalar();
  const auto p = Point<G1>::generator();
  const auto q = Point<G2>::generator();
  const PairingTerm left{(x * p).affine(), q.affine()};
  EXPECT_TRUE(pairings_cancel(std::array{left, PairingTerm{-p.affine(), (x * q).affine()}}));
  EXPECT_FALSE(pairings_cancel(std::array{left, PairingTerm{p.affine(), (x * q).affine()}}));
}

template <class Group>
class HostGroup : public testing::Test {};
using Groups = testing::Types<G1, G2>;
TYPED_TEST_SUITE(HostGroup, Groups);

TYPED_TEST(HostGroup, DecodingRefusesAllButFinitePointsOnTheCurve) {
  using Stored = Affine<TypeParam>;
  const Stored point = (Fr(5) * Point<TypeParam>::generator()).affine();
  EXPECT_EQ(Stored::decode(point.encode()), point);
  EXPECT_EQ(Stored::decompress(point.compress()), point);

  auto bytes = point.encode();
  bytes.back() ^= 1;
  EXPECT_EQ(error_of([&] { Stored::decode(bytes); }), "not a point on the curve");
  bytes[0] |= 0x80;
  EXPECT_EQ(error_of([&] { Stored::decode(bytes); }), "not the encoding of a point");
  EXPECT_EQ(error_of([] { Stored::decode(Stored().encode()); }), "the point at infinity");
}

TYPED_TEST(HostGroup, MsmAndSumMatchTheirClosedForms) {
  for (const size_t count : {0, 1, 2, 3, 70, 600}) {
    for (auto& example : msm_cases<TypeParam>(count)) {
      SCOPED_TRACE(example.name + ", " + std::to_string(count));
      std::vector<const Affine<TypeParam>*> bases;
      bases.reserve(count);
      for (const auto& base : example.bases) bases.push_back(&base);
      EXPECT_EQ(multi_scalar_multiply<TypeParam>(bases, example.scalars), example.answer());
      std::ranges::fill(example.scalars, Fr::one());
      EXPECT_EQ(sum_points<TypeParam>(bases), example.answer());
    }
  }
}

// Several batches, in buckets enough that most additions are affine. With more threads than
// windows, each window's terms are shared out.
TEST(HostMsm, MatchesItsClosedFormAcrossBatchesAndThreads) {
  for (const auto& example : msm_cases<G1>(4500)) {
    std::vector<const Affine<G1>*> bases;
    bases.reserve(example.bases.size());
    for (const auto& base : example.bases) bases.push_back(&base);
    const auto multiply = [&] { return multi_scalar_multiply<G1>(bases, example.scalars); };
    EXPECT_EQ(multiply(), example.answer()) << example.name;
    if (example.name == "random") {
      EXPECT_EQ(tbb::task_arena(90).execute(multiply), example.answer());
    }
  }
}

TYPED_TEST(HostGroup, AffineBatchMatchesJacobianAddition) {
  const std::vector<Affine<TypeParam>> points = msm_cases<TypeParam>(12)[0].bases;
  std::vector sums(points.begin(), points.begin() + 6);
  AffineBatch<TypeParam> batch(sums.size());
  for (size_t i = 0; i < sums.size(); ++i) batch.add(sums[i], points[6 + i], i % 2 == 1);
  batch.flush();
  for (size_t i = 0; i < sums.size(); ++i) {
    const Point<TypeParam> addend = i % 2 == 1 ? -points[6 + i] : points[6 + i];
    EXPECT_EQ(sums[i], (points[i] + addend).affine());
  }
}

}  // namespace
}  // namespace grotto::test
