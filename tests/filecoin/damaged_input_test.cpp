#include "base/json/json_slice.h"
#include "filecoin/porep/c1.h"
#include "filecoin/post/sector_proof.h"
#include "filecoin/proof_kinds.h"
#include "filecoin/snap/partition_proof.h"
#include "support/helpers.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

using testing::AllOf;
using testing::Not;

// A sample to damage, and what is then said of it before any proving.
class Damaged {
 public:
  explicit Damaged(const char* name, const SampleOptions& options = {})
      : id_(CircuitId::parse(name)), sample_(make_sample(id_, options)) {}

  std::string operator()(const std::function<void(Request&)>& damage) {
    Request request = sample_;
    damage(request);
    return error_of([&] {
      const Statement statement = decode_request(request);
      if (!circuit_) circuit_ = std::make_unique<Circuit>(compile_circuit(id_));
      for (const Partition& partition : statement.partitions)
        generate_witness(*circuit_, partition.synthesis);
    });
  }

  // Changes one vanilla proof through its decoded form.
  template <class Vanilla>
  void edit(std::string& bincode, const std::function<void(Vanilla&)>& change) const {
    Vanilla proof = Vanilla::decode(bincode);
    change(proof);
    bincode = proof.encode(id_.size);
  }

 private:
  CircuitId id_;
  Request sample_;
  std::unique_ptr<Circuit> circuit_;
};

TEST(DamagedPorep, IsNamedByPartitionAndChallenge) {
  Damaged damaged("porep-2k");
  const auto with = [&](const std::function<void(porep::C1&, porep::ChallengeProof&)>& change) {
    return damaged([&](Request& request) {
      porep::C1 c1 = porep::read_c1(request.vanilla_proof);
      change(c1, c1.partitions[0][1]);
      request.vanilla_proof = porep::write_c1(c1);
    });
  };
  const auto at_challenge = [](const char* what) {
    return AllOf(HasSubstr("partition 0, challenge 1: "), HasSubstr(what));
  };
  EXPECT_THAT(with([](auto&, auto& proof) { proof.data.path.siblings[2] = Fr(); }),
              at_challenge("comm_d"));
  EXPECT_THAT(with([](auto&, auto& proof) { proof.parents[9].labels[1] = Fr(); }),
              at_challenge("parent 9"));
  EXPECT_THAT(with([](auto&, auto& proof) { proof.replica.path.siblings[0] = Fr(); }),
              at_challenge("comm_r_last"));
  EXPECT_THAT(with([](auto&, auto& proof) { proof.column.opening.path.siblings[13] = Fr(); }),
              at_challenge("comm_c"));
  EXPECT_THAT(with([](auto&, auto& proof) { proof.parents[3].opening.path.index ^= 1; }),
              at_challenge("is for node"));
  EXPECT_THAT(with([](auto&, auto& proof) { proof.replica.root = Fr(); }),
              at_challenge("roots differ"));
  EXPECT_THAT(with([](auto& c1, auto&) { c1.comm_r += Fr::one(); }),
              HasSubstr("comm_r is not the hash"));
  EXPECT_THAT(with([](auto& c1, auto&) { c1.seed = {}; }), HasSubstr("the seed is zero"));
  EXPECT_THAT(with([](auto& c1, auto&) { c1.seed[0] ^= 1; }), HasSubstr("is for node"));
  EXPECT_THAT(with([](auto& c1, auto&) { c1.partitions[0].pop_back(); }),
              HasSubstr("has 1 challenges, not 2"));
  EXPECT_THAT(damaged([](Request& request) { request.miner_id = 1001; }),
              HasSubstr("miner 1001 and sector 1"));
  EXPECT_THAT(damaged([](Request& request) { request.sector_number = 2; }),
              HasSubstr("miner 1000 and sector 2"));
}

TEST(DamagedPorep, TheFirstOfSeveralFaultsIsReported) {
  const Request sample = make_sample(CircuitId::parse("porep-2k"), {});
  const auto encoded = JsonObject(JsonSlice(sample.vanilla_proof))["Phase1Out"].base64();
  std::string text(as_text(encoded));
  const auto spoil = [&](size_t place) {
    text.insert(place, ",");
    return error_of([&] { porep::read_c1(text); });
  };
  EXPECT_THAT(spoil(text.rfind("\"hashes")),
              HasSubstr("partition 0, challenge 1: truncated or malformed"));
  EXPECT_THAT(spoil(text.find("\"hashes")),
              HasSubstr("partition 0, challenge 0: truncated or malformed"));
}

TEST(DamagedPost, NamesEveryBadSector) {
  // A short 32 GiB partition, since the small ones hold only two sectors. Decoding finds these.
  Damaged damaged("wpost-32g", {.sectors = 6});
  const std::string message = damaged([&](Request& request) {
    auto& sectors = request.vanilla_proofs;
    damaged.edit<post::SectorProof>(
        sectors[0], [](auto& proof) { proof.openings[9].path.siblings[69] = Fr(); });
    damaged.edit<post::SectorProof>(sectors[2],
                                    [](auto& proof) { proof.openings[4].path.index ^= 8; });
    damaged.edit<post::SectorProof>(sectors[3], [](auto& proof) { proof.comm_c = Fr(); });
    sectors[5].resize(1000);
  });
  EXPECT_THAT(message, testing::MatchesRegex(
                           "sector 1: a Merkle path[^;]*; sector 3: challenge 4 opens[^;]*; "
                           "sector 4: comm_r[^;]*; sector 6: truncated[^;]*"));
}

TEST(DamagedPost, NamesEveryBadSectorOnceFromTheWitness) {
  for (const size_t count : {1, 2}) {
    Damaged damaged("wpost-2k", {.sectors = count});
    const std::string message = damaged([&](Request& request) {
      for (auto& sector : request.vanilla_proofs)
        damaged.edit<post::SectorProof>(sector, [](auto& proof) { proof.openings[3].leaf = Fr(); });
    });
    const std::string fault = ": a Merkle path does not lead to comm_r_last";
    EXPECT_EQ(message, "sector 1" + fault + (count == 1 ? "" : "; sector 2" + fault));
  }
}

TEST(DamagedPost, MalformedRequestsGetAClearError) {
  Damaged damaged("wpost-2k");
  const auto overwrite = [&](size_t offset, size_t count) {
    return damaged(
        [&](Request& request) { request.vanilla_proofs[1].replace(offset, count, count, '\xff'); });
  };
  EXPECT_THAT(overwrite(8, 32), HasSubstr("sector 2: comm_r holds a value outside the field"));
  EXPECT_THAT(overwrite(48, 8),
              HasSubstr("sector 2: a length prefix claims 18446744073709551615 Merkle proofs"));
  EXPECT_THAT(damaged([](Request& r) { r.vanilla_proofs.clear(); }),
              HasSubstr("vanilla_proofs is empty"));
  EXPECT_THAT(damaged([](Request& r) { r.vanilla_proofs[1] = "abc"; }),
              HasSubstr("vanilla proof 1: truncated"));
  EXPECT_THAT(damaged([](Request& r) {
                r.vanilla_proofs.push_back(r.vanilla_proofs[1].replace(0, 1, "\x09")),
                    r.vanilla_proofs[1][0] = 2;
              }),
              HasSubstr("too many sectors"));
  EXPECT_THAT(damaged([](Request& r) { r.vanilla_proofs[1][0] = 1; }),
              HasSubstr("sector 1: it was sent twice"));
  EXPECT_THAT(damaged([](Request& r) { r.randomness.assign(32, '\xff'); }),
              HasSubstr("randomness holds a value outside"));
  EXPECT_THAT(damaged([](Request& r) { r.randomness.clear(); }),
              HasSubstr("randomness has 0 bytes"));
  EXPECT_THAT(damaged([](Request& r) { r.registered_proof = 13; }),
              HasSubstr("is for 32GiB sectors, but the payload is for 2KiB"));
  EXPECT_THAT(damaged([](Request& r) { r.registered_proof = 3; }),
              HasSubstr("not a WindowPoSt type"));
  EXPECT_THAT(damaged([](Request& r) { r.registered_proof = 5; }),
              HasSubstr("sector 2: challenge"));
  EXPECT_THAT(damaged([](Request& r) {
                r.kind = ProofKind::winning, r.registered_proof = 0, r.vanilla_proofs.pop_back();
              }),
              HasSubstr("10 Merkle proofs, not 66"));
}

TEST(Post, SectorsOutOfOrderOrRepeatedGiveTheSameStatement) {
  for (const uint64_t type : {8, 13}) {
    const Request sample =
        make_sample(CircuitId::parse("wpost-32g"),
                    {.registered_proof = type, .sectors = 3, .partition_index = 2});
    Request shuffled = sample;
    const auto& in = sample.vanilla_proofs;
    shuffled.vanilla_proofs = {in[2], in[0], in[2], in[1], in[0]};
    EXPECT_EQ(decode_request(shuffled).partitions[0].public_inputs,
              decode_request(sample).partitions[0].public_inputs);
  }
}

TEST(Request, TypeNumberZeroTakesItsSizeFromThePayload) {
  for (const char* name : {"snap-8m", "wpost-512m", "winning-32g"}) {
    Request request = make_sample(CircuitId::parse(name), {});
    request.registered_proof = 0;
    EXPECT_EQ(decode_request(request).circuit.name(), name);
  }
}

TEST(Request, PayloadSizeCountsEveryFieldAndEveryEmptyProof) {
  Request request;
  request.vanilla_proofs.resize(1000);
  EXPECT_GE(request.payload_size(), 1000 * sizeof(std::string));
  for (const auto field : {&Request::vanilla_proof, &Request::randomness, &Request::comm_r_old,
                           &Request::comm_r_new, &Request::comm_d_new}) {
    const uint64_t before = request.payload_size();
    (request.*field).resize(500);
    EXPECT_EQ(request.payload_size(), before + 500);
  }
}

TEST(DamagedSnap, IsNamedByPartitionAndChallenge) {
  Damaged damaged("snap-8m");
  const auto with = [&](const std::function<void(snap::PartitionProof&)>& change) {
    return damaged([&](Request& request) { damaged.edit(request.vanilla_proofs[2], change); });
  };
  const auto at_challenge = [](const char* what) {
    return AllOf(HasSubstr("partition 2, challenge 7: "), HasSubstr(what));
  };
  EXPECT_THAT(with([](auto& proof) { proof.challenges[7].old_replica.path.siblings[5] = Fr(); }),
              at_challenge("old replica"));
  EXPECT_THAT(with([](auto& proof) { proof.challenges[7].new_replica.path.siblings[41] = Fr(); }),
              at_challenge("new replica"));
  EXPECT_THAT(with([](auto& proof) { proof.challenges[7].new_replica.leaf = Fr(); }),
              at_challenge("does not encode"));
  EXPECT_THAT(with([](auto& proof) { proof.challenges[7].data.path.siblings[12] = Fr(); }),
              at_challenge("comm_d_new"));
  EXPECT_THAT(with([](auto& proof) { proof.apex_leaves[100] = Fr(); }),
              HasSubstr("partition 2: the apex leaves"));
  EXPECT_THAT(with([](auto& proof) { proof.challenges.pop_back(); }),
              HasSubstr("9 challenges, not 128 and 10"));
  EXPECT_THAT(damaged([](Request& r) { std::swap(r.vanilla_proofs[1], r.vanilla_proofs[3]); }),
              HasSubstr("partition 1, challenge 0"));
  EXPECT_THAT(damaged([](Request& r) { r.vanilla_proofs.pop_back(); }),
              HasSubstr("takes 4 partitions, not 3"));
  EXPECT_THAT(damaged([](Request& r) { r.vanilla_proofs.clear(); }),
              HasSubstr("vanilla_proofs is empty"));
  EXPECT_THAT(damaged([](Request& r) { r.vanilla_proofs[0].replace(32, 8, 8, '\x7f'); }),
              HasSubstr("a length prefix claims"));
  EXPECT_THAT(damaged([](Request& r) { r.comm_r_old[0] ^= 1; }),
              HasSubstr("comm_r_old is not the hash"));
  EXPECT_THAT(damaged([](Request& r) { r.registered_proof = 3; }),
              HasSubstr("but the payload is for 8MiB"));
  EXPECT_THAT(damaged([](Request& r) { r.registered_proof = 6; }),
              HasSubstr("not a SnapDeals type"));
}

TEST(DamagedBincode, ACountJustPastItsLimitIsRefusedBeforeItsItemsAreRead) {
  const auto claim = [](const char* name, size_t offset, uint64_t count) {
    return Damaged(name)([&](Request& request) {
      request.vanilla_proofs[0].replace(offset, std::string::npos, as_text(little_endian(count)));
    });
  };
  EXPECT_THAT(claim("wpost-2k", 48, 67),
              HasSubstr("67 Merkle proofs, but there can be at most 66"));
  EXPECT_THAT(claim("wpost-2k", 124, 32),
              HasSubstr("32 Merkle levels, but there can be at most 31"));
  EXPECT_THAT(claim("wpost-2k", 132, 8), HasSubstr("8 siblings, but there can be at most 7"));
  EXPECT_THAT(claim("snap-2k", 32, 129),
              HasSubstr("129 apex leaves, but there can be at most 128"));
  EXPECT_THAT(claim("snap-2k", 296, 87), HasSubstr("87 challenges, but there can be at most 86"));
  EXPECT_THAT(Damaged("wpost-2k")([](Request& request) {
                for (uint64_t number = 3; number <= 2350; ++number)
                  request.vanilla_proofs.emplace_back(as_text(little_endian(number)));
              }),
              HasSubstr("no partition holds more than 2349"));
}

// Every byte of these payloads means something.
TEST(DamagedBincode, AnyChangedBitOrCutIsRefused) {
  Seeded random;
  for (const char* name : {"wpost-2k", "winning-2k", "snap-2k"}) {
    Damaged damaged(name);
    ASSERT_EQ(damaged([](Request&) {}), "(no error)");
    for (int trial = 0; trial < 150; ++trial) {
      size_t place = 0;
      const std::string message = damaged([&](Request& request) {
        std::string& bytes = request.vanilla_proofs[0];
        place = random.integer() % bytes.size();
        if (trial % 5 == 0) {
          bytes.resize(place);
        } else {
          bytes[place] = static_cast<char>(bytes[place] ^ 1 << random.integer() % 8);
        }
      });
      ASSERT_THAT(message, Not(HasSubstr("(no error)"))) << name << " at byte " << place;
    }
  }
}

}  // namespace
}  // namespace grotto::test
