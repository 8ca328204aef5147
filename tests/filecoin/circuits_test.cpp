#include "base/crypto.h"
#include "base/json/json.h"
#include "filecoin/key_directory.h"
#include "filecoin/official_keys.h"
#include "filecoin/porep/challenges.h"
#include "filecoin/porep/graph.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/snap/update.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

class SampleOf : public testing::TestWithParam<std::string> {};

// The last partition, since its index matters and the first's is zero.
TEST_P(SampleOf, SatisfiesItsCircuitWithTheDerivedInputs) {
  const CircuitId id = CircuitId::parse(GetParam());
  const Statement statement = decode_request(make_sample(id, {.seed = 7}));
  ASSERT_EQ(statement.circuit, id);
  const Circuit circuit = compile_circuit(id);
  const Partition& partition = statement.partitions.back();
  const Witness witness = generate_witness(circuit, partition.synthesis);
  EXPECT_EQ(first_unsatisfied_row(circuit, witness), std::nullopt);
  EXPECT_TRUE(std::ranges::equal(partition.public_inputs,
                                 std::span(witness.fields).subspan(1, circuit.input_count - 1)));
}

INSTANTIATE_TEST_SUITE_P(Circuits, SampleOf,
                         testing::Values("porep-2k", "porep-512m", "snap-2k", "snap-8m", "wpost-2k",
                                         "wpost-512m", "winning-8m", "winning-32g", "winning-64g"));

TEST(Porep32g, HasTheDensitiesThatCuzkPublished) {
  const Circuit circuit = compile_circuit(CircuitId::parse("porep-32g"));
  EXPECT_EQ(circuit.row_count, 130'278'869);
  EXPECT_EQ(circuit.in_a.count(), 328 + 129'753'292);
  EXPECT_EQ(circuit.in_b.count(), 1 + 33'112'281);
}

TEST(OfficialKey, AWholeFileIsHeldToItsDigestWithProgress) {
  const PublishedFile key{.digest = "f4887aa5d4a628ae85d86d681c87c6cd"};  // From Python's hashlib.
  std::string contents(9 * kMiB, 0);
  for (size_t i = 0; i < contents.size(); ++i) contents[i] = static_cast<char>(i % 251);
  const TempDir dir;
  std::vector<uint64_t> reports;
  key.check(dir.write("sound", contents),
            [&](uint64_t done, uint64_t /*total*/) { reports.push_back(done); });
  EXPECT_THAT(reports, testing::ElementsAre(4 * kMiB, 8 * kMiB, 9 * kMiB));

  contents.back() ^= 1;
  EXPECT_THAT(error_of([&] { key.check(dir.write("damaged", contents), ignore_progress); }),
              HasSubstr("damaged: its digest is"));
}

using Published = WithPublicData;

TEST_F(Published, KeyNamesAndDigestsAreOurs) {
  const JsonDocument files(as_text(read("v28/parameters.json")));
  for (const CircuitId& id : CircuitId::all()) {
    const OfficialKey key = OfficialKey::of(id);
    EXPECT_EQ(files.root()[key.stem + ".params"]["digest"].text(), key.params.digest);
    EXPECT_EQ(files.root()[key.params.name]["cid"].text(), key.params.cid);
    EXPECT_EQ(files.root()[key.vk.name]["cid"].text(), key.vk.cid);
    EXPECT_EQ(files.root()[key.stem + ".params"]["sector_size"].integer(), id.size.bytes());
    EXPECT_EQ(files.root()[key.stem + ".vk"]["digest"].text(), key.vk.digest);
  }
}

// No v28 key is to hand, but the digest of a decoded v27 key is found in just the same way.
TEST_F(Published, AVerifyingKeyHashesToItsPublishedDigest) {
  const CircuitId id = CircuitId::parse("porep-32g");
  const TempDir dir;
  const KeyDirectory keys(dir.path(), KeyDirectory::Trust::development_too);
  std::filesystem::copy(path("v27/v27" + OfficialKey::of(id).stem.substr(3) + ".vk"),
                        keys.vk_path(id));
  EXPECT_THAT(to_hex(blake2b_512({keys.verifying_key(id).encode()})),
              testing::StartsWith("7a139d82b8a02e35279d657e197f5c1f"));
  EXPECT_THAT(error_of([&] {
                KeyDirectory(dir.path(), KeyDirectory::Trust::official_only).verifying_key(id);
              }),
              HasSubstr("not the official porep-32g key"));
}

TEST_F(Published, GraphParentsAreThoseInReal32GibProofs) {
  const Bytes file = read("v27/seal32_x10.prf");
  ByteReader reader(file);
  reader.take(16);
  VerifyingKey::decode(reader);
  const auto node = [&] { return load_big_endian<uint32_t>(reader.take(32).last(4)); };

  const porep::Graph graph(porep::SealType::of_number(3));
  for (int partition = 0; partition < 10; ++partition) {
    reader.take(192 + 3 * 32);
    for (int challenge = 0; challenge < 18; ++challenge) {
      for (const uint32_t parent : graph.parents(node())) ASSERT_EQ(parent, node());
      reader.take(size_t{3} * 32);
    }
  }
  EXPECT_EQ(reader.remaining(), 0);
}

TEST_F(Published, WholeParentTablesHashAsUpstreams) {
  const Bytes digests = read("kat/parent_cache.json");
  for (const uint64_t number : {0, 5, 6}) {
    const auto type = porep::SealType::of_number(number);
    const porep::Graph graph(type);
    Hasher hasher = Hasher::sha256();
    for (uint32_t node = 0; node < type.size.nodes(); ++node) {
      for (const uint32_t parent : graph.parents(node)) hasher.update(little_endian(parent));
    }
    EXPECT_THAT(std::string(as_text(digests)), HasSubstr(to_hex(hasher.finish())));
  }
}

TEST_F(Published, SyntheticChallengesAreUpstreams) {
  const JsonDocument answers(as_text(read("kat/synthetic-challenges.json")));
  uint32_t member = 0;
  for (const Json& expected : answers.root()["synthetic"].items(21)) {
    EXPECT_EQ(porep::synthetic_set_member(1024, Fr(55), Fr(101), member++), expected.integer());
  }
}

TEST_F(Published, SnapChallengesAreUpstreams) {
  const JsonDocument answers(as_text(read("kat/snap-challenges.json")));
  Bytes comm_r_new = from_hex(answers.root()["comm_r_new"].text().substr(2));
  std::ranges::reverse(comm_r_new);
  size_t checked = 0;
  for (const Json& example : answers.root()["cases"].items(16)) {
    const unsigned height = std::countr_zero(example["nodes"].integer());
    if (height != 6 && height != 18 && height < 24) continue;
    const auto challenges = snap::derive_challenges(snap::Shape::of(SectorSize::of_height(height)),
                                                    decode_element(comm_r_new, "comm_r_new"),
                                                    example["partition"].integer());
    const auto expected = example["first_challenges"].items(5);
    EXPECT_TRUE(
        std::ranges::equal(std::span(challenges).first(5), expected, {}, {}, &Json::integer));
    ++checked;
  }
  EXPECT_EQ(checked, 10);
}

}  // namespace
}  // namespace grotto::test
