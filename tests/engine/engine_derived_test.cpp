// Which form of a key the engine proves with, and how it falls back to the plain one.
#include "backend/cpu/cpu_backend.h"
#include "engine/rig.h"
#include "groth16/derived_key_writer.h"
#include "support/toy_circuit.h"

namespace grotto::test {
namespace {

using enum ProofKind;
using testing::AllOf;
using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr auto kTimeForTwoScoutings = std::chrono::milliseconds(1100);

class EngineDerived : public testing::Test {
 protected:
  static KeyForm form_of_proof(Rig& rig, ProofKind kind, uint64_t number, size_t partitions = 2) {
    const Ticket ticket = rig.submit(kind, number, partitions);
    EXPECT_TRUE(rig.proves(ticket, number)) << error_in(ticket.outcome.get());
    return ticket.outcome.get().key_form;
  }

  static void expect_one_warning(const Rig& rig, const std::string& path,
                                 const std::string& fault) {
    EXPECT_THAT(rig.warnings(), ElementsAre(AllOf(HasSubstr(path), HasSubstr(fault),
                                                  HasSubstr("the plain porep-2k key is used"))));
  }

  static void await_derived_load(const Rig& rig) {
    rig.wait_until([](const EngineStatus& status) {
      return status.keys.size() == 1 && status.keys[0].is_ready &&
             status.keys[0].form == KeyForm::derived;
    });
  }

  // With sound checksums, and another constant than the right one.
  Bytes with_wrong_constant() const {
    const Bytes params = toy_key(circuit, *cpu::make_backend());
    ByteReader reader(params);
    const auto copy = [&](DerivedSection section, size_t first, std::span<uint8_t> encoded) {
      const uint64_t start = DerivedLayout::of(circuit).part(section).offset;
      std::copy_n(&sound[start + first * DerivedLayout::kPointSize], encoded.size(),
                  encoded.data());
    };
    Bytes wrong(sound.size());
    write_derived_key(
        {circuit, VerifyingKey::decode(reader), reference, Point<G1>::generator().affine(), copy},
        1, [&](uint64_t offset, ByteView bytes) { std::ranges::copy(bytes, &wrong[offset]); });
    return wrong;
  }

  Circuit circuit = toy_circuit(0);
  Witness reference = generate_witness(circuit, toy_partition(77, 0).synthesis);
  Bytes sound = toy_derived_key(circuit, reference, *cpu::make_backend());
};

TEST_F(EngineDerived, IsUsedForSealingWhereThereIsOne) {
  Rig rig({200, 200});
  EXPECT_EQ(form_of_proof(rig, snap, 1), KeyForm::plain);
  rig.offer_derived_key(sound);
  EXPECT_EQ(form_of_proof(rig, porep, 2, 5), KeyForm::derived);
  EXPECT_EQ(form_of_proof(rig, wpost, 3), KeyForm::plain);
  EXPECT_THAT(rig.warnings(), IsEmpty());
}

TEST_F(EngineDerived, AFileThatCannotBeUsedIsNamedAndCostsNoAttempt) {
  Bytes newer = sound;
  newer[8] = 2;
  Bytes damaged = sound;
  damaged.back() ^= 1;
  for (const auto& [contents, fault] :
       {std::pair(Bytes(sound.begin(), sound.end() - 1), "truncated"),
        {newer, "a newer Grotto"},
        {damaged, "fail their checksum"}}) {
    Rig rig({200, 200}, {.max_attempts = 1});
    const std::string path = rig.offer_derived_key(contents);
    EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::plain);
    EXPECT_EQ(form_of_proof(rig, porep, 2), KeyForm::plain);
    expect_one_warning(rig, path, fault);
    EXPECT_THAT(rig.begun("^test of"), SizeIs(2));
  }
}

TEST_F(EngineDerived, AFaultInMidJobMixesNoSumsOfTheTwoForms) {
  Rig rig({16}, {.host_budget = 100 * kGiB, .max_attempts = 1}, Keys::streamed);
  const std::string path = rig.offer_derived_key(sound);
  rig.fail("^quotient 1.2", Error(Cause::bad_derived_key, "{}: cannot read it", path), 1);
  EXPECT_EQ(form_of_proof(rig, porep, 1, 6), KeyForm::plain);
  expect_one_warning(rig, path, "cannot read it");
}

TEST_F(EngineDerived, OneThatGivesWrongProofsIsGivenUpAndNoCardIsBlamed) {
  Rig rig;
  const std::string path = rig.offer_derived_key(with_wrong_constant());
  EXPECT_EQ(form_of_proof(rig, porep, 1, 6), KeyForm::plain);
  expect_one_warning(rig, path, "the same wrong proof twice");
  rig.wait_for_tests();
  EXPECT_EQ(rig.device(0).service, Service::serving);

  rig.engine().evict(id_of(porep));
  rig.offer_derived_key(sound);
  EXPECT_EQ(form_of_proof(rig, porep, 2), KeyForm::derived);
}

TEST_F(EngineDerived, ANewOneIsTakenUpWhileRunning) {
  Rig rig;
  EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::plain);
  rig.offer_derived_key(sound);
  await_derived_load(rig);
  EXPECT_EQ(form_of_proof(rig, porep, 2), KeyForm::derived);
  EXPECT_THAT(rig.warnings(), IsEmpty());
}

TEST_F(EngineDerived, IsTriedAgainAfterAReadError) {
  Rig rig;
  const std::string path = rig.offer_derived_key(sound);
  rig.fail("^quotient", Error(Cause::bad_derived_key, "{}: cannot read it", path), 1);
  EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::plain);
  await_derived_load(rig);
  EXPECT_EQ(form_of_proof(rig, porep, 2), KeyForm::derived);
  expect_one_warning(rig, path, "cannot read it");
}

TEST_F(EngineDerived, OneThatGaveWrongProofsIsTakenUpOnlyOnceItIsReplaced) {
  Rig rig;
  rig.offer_derived_key(with_wrong_constant());
  EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::plain);
  std::this_thread::sleep_for(kTimeForTwoScoutings);
  EXPECT_THAT(rig.begun("^open porep"), SizeIs(2));

  rig.offer_derived_key(sound);
  await_derived_load(rig);
  EXPECT_EQ(form_of_proof(rig, porep, 2), KeyForm::derived);
  EXPECT_THAT(rig.warnings(), SizeIs(1));
}

TEST_F(EngineDerived, ADamagedNewOneIsNamedAndCostsTheLoadedKeyNothing) {
  Rig rig;
  EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::plain);
  std::this_thread::sleep_for(kTimeForTwoScoutings);
  Bytes damaged = sound;
  damaged.back() ^= 1;
  const std::string path = rig.offer_derived_key(damaged);
  rig.wait_until([&](const EngineStatus& /*status*/) { return !rig.warnings().empty(); });
  EXPECT_EQ(form_of_proof(rig, porep, 2), KeyForm::plain);
  expect_one_warning(rig, path, "fail their checksum");
  EXPECT_THAT(rig.begun("^load"), SizeIs(1));

  rig.offer_derived_key(sound);
  await_derived_load(rig);
}

TEST_F(EngineDerived, AReplacementIsLoadedAfterTheJobsThatHadStarted) {
  Rig rig;
  rig.offer_derived_key(sound);
  rig.hold("^quotient");
  const Ticket ticket = rig.submit(porep, 1);
  rig.wait_until([&](const EngineStatus& /*status*/) { return !rig.begun("^quotient").empty(); });
  rig.offer_derived_key(sound);
  rig.wait_until([&](const EngineStatus& /*status*/) { return rig.begun("^open").size() == 2; });
  std::this_thread::sleep_for(kTimeForTwoScoutings / 4);
  EXPECT_THAT(rig.begun("^open"), SizeIs(2));

  rig.mend();
  EXPECT_TRUE(rig.proves(ticket, 1));
  rig.wait_until([&](const EngineStatus& /*status*/) { return rig.begun("^load").size() == 2; });
  EXPECT_THAT(rig.begun("^quotient"), SizeIs(1));
}

TEST_F(EngineDerived, OneWrongProofDoesNotCondemnIt) {
  Rig rig;
  rig.offer_derived_key(sound);
  rig.corrupt("^quotient", 1);
  EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::derived);
  EXPECT_THAT(rig.warnings(), IsEmpty());
}

TEST_F(EngineDerived, IsPassedOverIfItWouldLeaveACardOut) {
  Rig rig({200, 31});
  const std::string path = rig.offer_derived_key(sound);
  EXPECT_EQ(form_of_proof(rig, porep, 1), KeyForm::plain);
  expect_one_warning(rig, path, "more memory than the budget has for GPU 1");
  EXPECT_EQ(form_of_proof(rig, snap, 2), KeyForm::derived);
}

}  // namespace
}  // namespace grotto::test
