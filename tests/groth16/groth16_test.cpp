#include "backend/cpu/cpu_backend.h"
#include "groth16/prover.h"
#include "groth16/verifier.h"
#include "support/helpers.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

std::string verdict(const VerifyingKey& key, std::span<const Fr> inputs, ByteView proof) {
  return error_of([&] { verify(key, inputs, proof.first<Proof::kSize>()); });
}

constexpr const char* kValid = "(no error)";

class Groth16 : public testing::Test {
 protected:
  KeyFile open(const Bytes& contents) const {
    return KeyFile(dir.write("toy.params", as_text(contents)));
  }

  KeySums sums() const {
    HostCopy no_copy;
    return backend->load(ProvingKey(open(params), circuit), no_copy, {}, ignore_progress)
        ->sum_all(generate_witness(circuit, partition.synthesis));
  }

  TempDir dir;
  std::unique_ptr<Backend> backend = cpu::make_backend();
  Circuit circuit = toy_circuit(1);
  Partition partition = toy_partition(3, 1);
  Bytes params = toy_key(circuit, *backend);
  VerifyingKey key = open(params).verifying_key();
};

TEST_F(Groth16, AProofHoldsForItsOwnInputsOnly) {
  const Bytes proof = assemble_proof(key, sums(), Blinding::fresh()).encode();
  EXPECT_EQ(verdict(key, partition.public_inputs, proof), kValid);
  EXPECT_THAT(verdict(key, toy_partition(4, 1).public_inputs, proof),
              HasSubstr("pairing equation"));
  EXPECT_THAT(verdict(key, {}, proof), HasSubstr("is for 2 public inputs, not 0"));
}

TEST_F(Groth16, FreshBlindingChangesAllThreePoints) {
  const KeySums same = sums();
  const Proof first = assemble_proof(key, same, Blinding::fresh());
  const Proof second = assemble_proof(key, same, Blinding::fresh());
  EXPECT_NE(first.a, second.a);
  EXPECT_NE(first.b, second.b);
  EXPECT_NE(first.c, second.c);
}

TEST_F(Groth16, RefusesInfinityAndPointsOutsideTheSubgroup) {
  const Proof valid = assemble_proof(key, sums(), Blinding::fresh());
  EXPECT_EQ(verdict(key, partition.public_inputs, Proof{valid.a, {}, valid.c}.encode()),
            "B: the point at infinity");

  const Proof shifted{valid.a, valid.b, (Point(valid.c) + point_outside_subgroup()).affine()};
  EXPECT_THAT(verdict(key, partition.public_inputs, shifted.encode()),
              HasSubstr("C: a point outside the prime-order subgroup"));
}

TEST_F(Groth16, ATruncatedKeyIsRefusedAtAnyLengthAndATrailerIsNot) {
  for (size_t size = params.size() - 1; size > 0; size = size * 9 / 10) {
    const Bytes cut(params.begin(), params.begin() + static_cast<ptrdiff_t>(size));
    EXPECT_THAT(error_of([&] { open(cut); }), HasSubstr("toy.params: truncated")) << size;
  }
  params.resize(params.size() + 100, 7);
  EXPECT_NO_THROW(open(params).check_fits(circuit));
}

TEST_F(Groth16, AnInputCountIsHeldToItsLimitAndToTheFileBeforeItIsRead) {
  const auto claim = [&](uint32_t count) {
    Bytes changed = params;
    std::ranges::copy(big_endian(count), &changed[VerifyingKey::kFixedPartSize]);
    return error_of([&] { open(changed); });
  };
  EXPECT_THAT(claim(1 << 20), HasSubstr("truncated: section ic ends at byte 100664164"));
  EXPECT_THAT(claim((1 << 20) + 1), HasSubstr("it claims 1048577 inputs"));
}

TEST_F(Groth16, AKeyOfAnotherCircuitOrWithABadPointIsNamed) {
  EXPECT_THAT(error_of([&] { open(params).check_fits(toy_circuit(2)); }),
              HasSubstr("made for another circuit: section h"));
  params[KeyLayout::of(circuit).offset(Section::a) + 5 * point_size(Section::a) + 90] ^= 1;
  EXPECT_THAT(error_of([&] { sums(); }),
              HasSubstr("toy.params: section a, point 5: not a point on the curve"));
}

class RealGroth16 : public WithPublicData {
 protected:
  static uint64_t count(ByteReader& reader) { return load_big_endian<uint64_t>(reader.take(8)); }

  static std::vector<Fr> inputs(ByteReader& reader, size_t how_many) {
    std::vector<Fr> values;
    while (values.size() < how_many) {
      Bytes32 bytes;
      std::ranges::reverse_copy(reader.take(32), bytes.begin());
      values.emplace_back(std::bit_cast<Fr::Limbs>(bytes));
    }
    return values;
  }

  static void expect_valid_until_changed(const VerifyingKey& key, std::vector<Fr> values,
                                         ByteView proof) {
    EXPECT_EQ(verdict(key, values, proof), kValid);
    for (size_t bit = 0; bit < 8 * Proof::kSize; bit += 37) {
      Bytes changed(proof.begin(), proof.end());
      changed[bit / 8] ^= 1 << bit % 8;
      EXPECT_NE(verdict(key, values, changed), kValid) << bit;
    }
    Bytes negated(proof.begin(), proof.end());
    negated[0] ^= 0x20;  // Still a valid point, so only the pairing can tell.
    EXPECT_THAT(verdict(key, values, negated), HasSubstr("pairing equation"));
    values.back() += Fr::one();
    EXPECT_THAT(verdict(key, values, proof), HasSubstr("pairing equation"));
  }
};

TEST_F(RealGroth16, VerifiesPorepAndWindowPostProofs) {
  for (const auto& [name, expected] :
       {std::pair("v27/seal32_x10.prf", 10), std::pair("v27/window.prf", 1)}) {
    const Bytes file = read(name);
    ByteReader reader(file);
    ASSERT_EQ(count(reader), expected);
    const uint64_t input_count = count(reader);
    const VerifyingKey key = VerifyingKey::decode(reader);
    for (int i = 0; i < expected; ++i) {
      const ByteView proof = reader.take(Proof::kSize);
      expect_valid_until_changed(key, inputs(reader, input_count), proof);
    }
  }
}

TEST_F(RealGroth16, VerifiesAWinningPostProof) {
  const Bytes file = read("v27/winning32.prf");
  ByteReader reader(file);
  const ByteView proof = reader.take(Proof::kSize);
  const std::vector<Fr> values = inputs(reader, count(reader));
  expect_valid_until_changed(VerifyingKey::decode(reader), values, proof);
}

TEST_F(RealGroth16, ReadsACeremonysFileWithItsTranscript) {
  const KeyFile file(path("params/sapling-output.params"));
  EXPECT_EQ(file.layout().input_count, 6);
  EXPECT_THAT(file.layout().counts, testing::ElementsAre(8191, 7821, 6298, 4850, 4850));
  std::vector<Affine<G2>> points(4850);
  file.read_points(Section::b_g2, 0, std::span(points));
  EXPECT_TRUE(points.back().in_group());
}

}  // namespace
}  // namespace grotto::test
