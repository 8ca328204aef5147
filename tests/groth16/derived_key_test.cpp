#include "algebra/msm.h"
#include "backend/cpu/cpu_backend.h"
#include "backend/cpu/derivative.h"
#include "filecoin/key_directory.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/reference_witness.h"
#include "support/helpers.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

Point<G1> inner_product(const std::vector<Affine<G1>>& bases, const auto& scalar_at) {
  std::vector<const Affine<G1>*> list;
  std::vector<Fr> scalars;
  for (size_t i = 0; i < bases.size(); ++i) {
    list.push_back(&bases[i]);
    scalars.push_back(scalar_at(i));
  }
  return multi_scalar_multiply<G1>(list, scalars);
}

// h·H + w·L
Point<G1> plain_sum(const KeyFile& file, const Circuit& circuit, const Witness& witness) {
  const auto bases = [&](Section section) {
    std::vector<Affine<G1>> points(file.layout().count(section));
    file.read_points<G1>(section, 0, points);
    return points;
  };
  const Domain domain = circuit.domain();
  const auto h = cpu::Quotient(domain)(cpu::evaluate_rows(circuit, witness));
  return inner_product(bases(Section::h),
                       [&](size_t i) { return h[reverse_bits(i, domain.log_size())]; }) +
         inner_product(bases(Section::l),
                       [&](size_t i) { return witness.value(circuit, circuit.input_count + i); });
}

// Σ (x ∘ Dy + y ∘ Dx)·G + w·L* + K
Point<G1> derived_sum(const DerivedKeyFile& file, const Circuit& circuit, const Witness& witness) {
  const auto bases = [&](DerivedSection section) {
    std::vector<Affine<G1>> points(file.layout().count(section));
    file.read_points(section, 0, points);
    return points;
  };
  const auto scalars = cpu::Derivative(circuit.domain())(
      cpu::evaluate_rows(circuit, witness), cpu::evaluate_rows(circuit, file.reference(circuit)));
  return inner_product(bases(DerivedSection::g), [&](size_t i) { return scalars[i]; }) +
         inner_product(bases(DerivedSection::l),
                       [&](size_t i) { return witness.value(circuit, i); }) +
         file.constant();
}

class DerivedKey : public testing::Test {
 protected:
  static constexpr size_t kRounds = 2;  // Enough for two blocks in each section.

  Witness witness(uint64_t seed) const {
    return generate_witness(circuit, toy_partition(seed, kRounds).synthesis);
  }
  Bytes derive(const Witness& reference) const {
    return toy_derived_key(circuit, reference, *backend);
  }
  DerivedKeyFile open(const Bytes& contents) const {
    return DerivedKeyFile(dir.write("toy.derived", as_text(contents)));
  }

  // The message of the first error in reading all of the file, after its name.
  std::string fault_in(const Bytes& contents) const {
    try {
      const DerivedKeyFile file = open(contents);
      file.check_fits(circuit, params.verifying_key());
      file.check_contents(circuit, ignore_progress);
    } catch (const Error& error) {
      const std::string name = (dir.path() / "toy.derived").string() + ": ";
      EXPECT_EQ(error.cause(), Cause::bad_key);
      EXPECT_THAT(error.what(), testing::StartsWith(name));
      return std::string(error.what()).substr(name.size());
    }
    return "(no error)";
  }

  TempDir dir;
  std::unique_ptr<Backend> backend = cpu::make_backend();
  Circuit circuit = toy_circuit(kRounds);
  KeyFile params{dir.write("toy.params", as_text(toy_key(circuit, *backend)))};
  DerivedLayout layout = DerivedLayout::of(circuit);
};

TEST_F(DerivedKey, GivesThePlainKeysPointWhetherOrNotItsReferenceSatisfies) {
  for (const Witness& reference : std::array{witness(2), blank_witness(circuit)}) {
    const DerivedKeyFile file = open(derive(reference));
    for (const uint64_t seed : {2, 7}) {
      EXPECT_EQ(derived_sum(file, circuit, witness(seed)),
                plain_sum(params, circuit, witness(seed)));
    }
  }
}

TEST_F(DerivedKey, ReadsAnyRangeOfASection) {
  const Bytes contents = derive(witness(2));
  const DerivedKeyFile file = open(contents);
  constexpr size_t kBlock = DerivedLayout::kBlockSize;
  for (const DerivedSection section : kDerivedSections) {
    const DerivedLayout::Part part = layout.part(section);
    const std::array<uint64_t, 6> edges{0, 5, kBlock - 1, kBlock, kBlock + 7, part.size};
    for (size_t i = 0; i < edges.size(); ++i) {
      for (size_t j = i; j < edges.size(); ++j) {
        Bytes range(edges[j] - edges[i]);
        file.read_encoded(section, edges[i], range);
        EXPECT_TRUE(
            std::equal(range.begin(), range.end(), contents.data() + part.offset + edges[i]));
      }
    }
    Bytes two(2);
    EXPECT_THAT(error_of([&] { file.read_encoded(section, part.size - 1, two); }),
                HasSubstr("ends before byte"));
  }
}

TEST_F(DerivedKey, NamesTheFileAndTheFault) {
  const Bytes intact = derive(witness(2));
  EXPECT_EQ(fault_in(intact), "(no error)");
  const auto flipped = [&](size_t offset) {
    Bytes contents = intact;
    contents[offset] ^= 2;
    return contents;
  };
  EXPECT_THAT(fault_in(flipped(0)), HasSubstr("not a derived key"));
  EXPECT_THAT(fault_in(flipped(8)), HasSubstr("newer Grotto: its format is version 3"));
  for (size_t offset = 12; offset < DerivedHeader::kSize; offset += 7)
    EXPECT_EQ(fault_in(flipped(offset)), "damaged: its header fails its checksum");
  EXPECT_THAT(fault_in(flipped(DerivedHeader::kSize)), HasSubstr("fail their checksum"));
  for (const auto& part : {layout.reference_bits(), layout.reference_fields(),
                           layout.part(DerivedSection::g), layout.part(DerivedSection::l)}) {
    for (const uint64_t offset : {part.offset, part.end() - 1})
      EXPECT_THAT(fault_in(flipped(offset)), HasSubstr(fmt::format("in {}, fail", part.name)));
  }
  for (const size_t size : {size_t{3}, DerivedHeader::kSize, intact.size() - 1})
    EXPECT_THAT(fault_in(Bytes(intact.data(), intact.data() + size)), HasSubstr("truncated"));

  const Circuit other = toy_circuit(0);
  EXPECT_THAT(fault_in(toy_derived_key(other, blank_witness(other), *backend)),
              HasSubstr("made for another circuit"));
  VerifyingKey other_key = params.verifying_key();
  other_key.delta = other_key.gamma;
  EXPECT_THAT(error_of([&] { open(intact).check_fits(circuit, other_key); }),
              HasSubstr("derived from another key"));
}

TEST_F(DerivedKey, DamageIsFoundByAReadOfAnyPartOfItsBlock) {
  Bytes contents = derive(witness(2));
  contents[layout.part(DerivedSection::g).offset] ^= 1;
  const DerivedKeyFile file = open(contents);
  Bytes byte(1);
  EXPECT_THAT(error_of([&] { file.read_encoded(DerivedSection::g, 1000, byte); }),
              HasSubstr("fail their checksum"));
  EXPECT_NO_THROW(file.read_encoded(DerivedSection::g, DerivedLayout::kBlockSize, byte));
}

TEST_F(DerivedKey, IsNotMadeIfABaseWouldBeInfinity) {
  EXPECT_THAT(error_of([&] { derive(Witness(circuit)); }),
              HasSubstr("of section l* would be the point at infinity"));
}

TEST_F(DerivedKey, IsFoundInItsOwnFolder) {
  const CircuitId id = CircuitId::parse("snap-2k");
  const KeyDirectory keys(dir.path() / "params", KeyDirectory::Trust::development_too,
                          dir.path() / "derived");
  EXPECT_FALSE(keys.open_derived(id, circuit, params.verifying_key()));
  keys.generate(id, circuit, /*derived_too=*/true, *backend, ignore_progress);
  const auto file = keys.open_derived(id, circuit, keys.verifying_key(id));
  ASSERT_TRUE(file);
  EXPECT_EQ(file->path().parent_path(), dir.path() / "derived");
  EXPECT_EQ(derived_sum(*file, circuit, witness(3)), plain_sum(keys.open(id), circuit, witness(3)));
  EXPECT_THAT(error_of([&] { reference_witness(CircuitId::parse("wpost-2k"), circuit); }),
              HasSubstr("wpost-2k has no derived key"));
}

// The example is never made again: it stands for the files that operators already have.
TEST(DerivedKeyFormat, AStoredVersion1FileStillOpens) {
  const Circuit circuit = toy_circuit(0);
  const TempDir dir;
  const KeyFile params(dir.write("toy.params", as_text(toy_key(circuit, *cpu::make_backend()))));
  const DerivedKeyFile file(GROTTO_TESTS_FOLDER "/groth16/toy-v1.derived");
  file.check_fits(circuit, params.verifying_key());
  EXPECT_EQ(file.reference(circuit).value(circuit, 1), Fr(3));
  const Witness witness = generate_witness(circuit, toy_partition(4, 0).synthesis);
  EXPECT_EQ(derived_sum(file, circuit, witness), plain_sum(params, circuit, witness));
}

TEST(CcSample, HasTheDataCommitmentOfAnEmptySector) {
  const CircuitId id = CircuitId::parse("porep-2k");
  // The root of 2 KiB of zeros, as the chain knows it.
  const Bytes root = from_hex("fc7e928296e516faade986b28f92d44a4f24b935485223376a799027bc18f833");
  const auto comm_d = [&](bool is_cc) {
    const Statement statement = decode_request(make_sample(id, {.is_cc = is_cc}));
    return to_hex(statement.partitions[0].public_inputs[1].to_bytes());
  };
  EXPECT_EQ(comm_d(true), to_hex(root));
  EXPECT_NE(comm_d(false), to_hex(root));
  EXPECT_THAT(error_of([] { make_sample(CircuitId::parse("snap-2k"), {.is_cc = true}); }),
              HasSubstr("only a PoRep sample"));
}

}  // namespace
}  // namespace grotto::test
