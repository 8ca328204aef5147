#include "algebra/fr_lanes.h"
#include "base/crypto.h"
#include "base/json/json.h"
#include "filecoin/sampling.h"
#include "gadgets/insertion.h"
#include "gadgets/poseidon.h"
#include "gadgets/poseidon_level.h"
#include "gadgets/sha256.h"
#include "support/helpers.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

// The value that a gadget computes. Rows come from the bit-by-bit gates and values from the
// word-wide short cuts, so checking the one against the other holds the two together.
Fr checked_value(const std::function<Num(Synthesizer&)>& gadget) {
  Fr value;
  const Synthesis synthesis = [&](Synthesizer& cs) { value = gadget(cs).value; };
  const Circuit circuit = compile(synthesis);
  EXPECT_EQ(first_unsatisfied_row(circuit, generate_witness(circuit, synthesis)), std::nullopt);
  return value;
}

TEST(Sha256Gadget, MatchesOpenSslAtEveryPadding) {
  Seeded random;
  for (const size_t count : {1, 2, 3, 5}) {
    std::vector<Fr> values = random.scalars(count);
    values.back() = count == 3 ? Fr() : -Fr::one();
    Bytes bytes;
    for (const Fr& value : values) append(bytes, value.to_bytes());
    const Fr digest = checked_value([&](Synthesizer& cs) {
      Words message;
      for (const Num& num : new_nums(cs, values))
        std::ranges::copy(unpack_to_words(cs, num), std::back_inserter(message));
      return sha256_to_num(cs, message);
    });
    EXPECT_EQ(digest, Fr::from_digest(sha256({bytes})));
  }
}

TEST(PoseidonGadget, MatchesThePlainHashAndUpstreamsSize) {
  Seeded random;
  for (const auto& [arity, rows] : {std::pair(2, 311), {4, 377}, {8, 505}, {11, 598}}) {
    const std::vector<Fr> inputs = random.scalars(arity);
    const auto gadget = [&](Synthesizer& cs) { return poseidon(cs, new_nums(cs, inputs)); };
    EXPECT_EQ(checked_value(gadget), poseidon(inputs));
    EXPECT_EQ(compile(gadget).constraint_count(), rows);
    EXPECT_NE(poseidon(inputs, PoseidonTag::randomness), poseidon(inputs));
  }
}

using PoseidonKnownAnswers = WithPublicData;

TEST_F(PoseidonKnownAnswers, MatchNeptune) {
  const JsonDocument answers(as_text(read("kat/poseidon.json")));
  for (const size_t arity : {2, 4, 8, 11}) {
    std::vector<Fr> inputs;
    while (inputs.size() < arity) inputs.emplace_back(inputs.size());
    Bytes32 digest = poseidon(inputs).to_bytes();
    std::ranges::reverse(digest);
    EXPECT_EQ("0x" + to_hex(digest),
              answers.root()["digest_by_arity"][std::to_string(arity)].text());
  }
}

TEST(InsertionGadget, PutsTheNodeAtEveryIndex) {
  for (const unsigned bits : {1, 3}) {
    const std::vector<Fr> siblings = Seeded().scalars((1 << bits) - 1);
    for (ptrdiff_t index = 0; index < 1 << bits; ++index) {
      std::vector<Fr> expected = siblings;
      expected.insert(expected.begin() + index, Fr(99));
      std::vector<Fr> found(expected.size());
      checked_value([&](Synthesizer& cs) {
        const Nums places =
            insert(cs, new_num(cs, Fr(99)), new_bits(cs, index, bits), new_nums(cs, siblings));
        std::ranges::transform(places, found.begin(), &Num::value);
        return Num();
      });
      EXPECT_EQ(found, expected);
    }
  }
}

TEST(MerkleGadget, AcceptsTruePathsOnly) {
  for (const Tree tree : {Tree{Tree::Hash::poseidon, 7}, Tree{Tree::Hash::sha256, 2}}) {
    SampleRandom random(1);
    MerkleProof proof = SampleTree::sparse(tree, {{2, Fr(5)}}, random).open(2);
    bool is_included = false;
    const Synthesis synthesis = [&](Synthesizer& cs) {
      is_included =
          enforce_inclusion(cs, tree, new_num(cs, proof.leaf), proof.path, new_num(cs, proof.root));
    };
    const Circuit circuit = compile(synthesis);
    for (const bool is_true : {true, false}) {
      if (!is_true) proof.path.siblings.back() += Fr::one();
      EXPECT_EQ(!first_unsatisfied_row(circuit, generate_witness(circuit, synthesis)), is_true);
      EXPECT_EQ(is_included, is_true);
      EXPECT_EQ(proof.leads_to_root(tree), is_true);
    }
  }
}

TEST(PoseidonParents, EqualOneHashAtATime) {
  Seeded random(1);
  for (const size_t groups : {0, 1, 7, 8, 9, 64, 203}) {
    std::vector<Fr> nodes(8 * groups);
    for (Fr& node : nodes)
      node = std::array{Fr(), Fr::one(), -Fr::one(), random.scalar()}[random.integer() % 4];
    const std::vector<Fr> parents = poseidon_parents(nodes);
    ASSERT_EQ(parents.size(), groups);
    for (size_t i = 0; i < groups; ++i)
      EXPECT_EQ(parents[i], poseidon(std::span(nodes).subspan(8 * i, 8)));
  }
}

TEST(FrLanes, MatchBlstAtTheEdgesOfTheField) {
  if (!FrLanes::is_supported()) GTEST_SKIP() << "this processor has no AVX-512 IFMA";
  Seeded random(2);
  for (int round = 0; round < 200; ++round) {
    const std::array x{Fr(),
                       Fr::one(),
                       -Fr::one(),
                       -Fr(2),
                       Fr::power_of_two(52),
                       Fr::power_of_two(254),
                       random.scalar(),
                       random.scalar()};
    const Fr factor = x[round % x.size()];
    const FrLanes lanes = FrLanes::of(x);
    const std::vector<FrLanes> terms(9, lanes + lanes + lanes + lanes + lanes);
    const auto dot = FrLanes::dot(std::vector(9, FrLanes::constant(factor)), terms.data()).values();
    const auto product = (terms[0] * terms[0]).values();
    const auto zero =
        (lanes + FrLanes::dot(std::vector(1, FrLanes::constant(-Fr::one())), &lanes)).values();
    for (size_t i = 0; i < x.size(); ++i) {
      EXPECT_EQ(dot[i], Fr(45) * factor * x[i]);
      EXPECT_EQ(product[i], Fr(25) * x[i].squared());
      EXPECT_EQ(zero[i], Fr());
    }
  }
}

}  // namespace
}  // namespace grotto::test
