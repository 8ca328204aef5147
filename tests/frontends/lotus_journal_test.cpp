#include <sqlite3.h>

#include "frontends/lotus/journal.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

using lotus::Journal;

class LotusJournal : public testing::Test {
 protected:
  LotusJournal() {
    write_file(path_, read_file(GROTTO_TESTS_FOLDER "/frontends/lotus-v1.sqlite", kMiB));
  }

  void alter(const char* statement) const {
    sqlite3* database = nullptr;
    sqlite3_open(path_.c_str(), &database);
    EXPECT_EQ(sqlite3_exec(database, statement, nullptr, nullptr, nullptr), SQLITE_OK);
    sqlite3_close(database);
  }

  std::string refusal() const {
    return error_of([&] { const Journal journal(folder_.path()); });
  }

  TempDir folder_;
  std::filesystem::path path_ = folder_.path() / "lotus.sqlite";
};

TEST_F(LotusJournal, AStoredVersion1FileStillOpens) {
  const Journal journal(folder_.path());
  const auto entries = journal.entries();
  ASSERT_EQ(entries.size(), 3);

  EXPECT_EQ(entries[0].kind, ProofKind::porep);
  EXPECT_EQ(entries[0].starts, 1);
  EXPECT_FALSE(entries[0].result);
  const Request request = lotus::read_sealing_call(entries[0].kind, journal.input(entries[0].uuid));
  EXPECT_EQ(request.sector_number, entries[0].sector.number);
  EXPECT_EQ(request.vanilla_proof, "{}");

  EXPECT_EQ(entries[1].kind, ProofKind::snap);
  EXPECT_EQ(entries[1].sector.number, UINT64_MAX);
  EXPECT_EQ(entries[1].result->proof, Bytes(192, 7));
  EXPECT_FALSE(journal.input_size(entries[1].uuid));

  EXPECT_TRUE(entries[2].result->proof.empty());
  EXPECT_EQ(entries[2].result->code, 101);
  EXPECT_EQ(entries[2].result->message, "why");
}

TEST_F(LotusJournal, ACallBelongsToWhoeverSentItOrElseToItsSectorsMiner) {
  Journal(folder_.path()).add({.uuid = "new", .sector = {1000, 9}, .owner = 1001});
  std::vector<uint64_t> owners;
  for (const auto& entry : Journal(folder_.path()).entries()) owners.push_back(entry.owner);
  EXPECT_THAT(owners, testing::ElementsAre(1000, 1000, 1000, 1001));
}

TEST_F(LotusJournal, KeepsEachChangeAndDropsAnInputWithItsCallOrItsResult) {
  const std::filesystem::path fresh = folder_.path() / "not/yet/made";
  for (const char* id : {"proved", "removed", "waiting"}) {
    Journal journal(fresh);
    journal.add({id, {1000, 9}, ProofKind::snap});
    journal.add_input(id, std::string("a\0b", 3));
    journal.count_start(id);
  }
  Journal(fresh).set_result("proved", {.proof = {1, 0, 2}});
  Journal(fresh).remove("removed");

  const Journal journal(fresh);
  ASSERT_EQ(journal.entries().size(), 2);
  EXPECT_EQ(journal.entries()[0].result->proof, (Bytes{1, 0, 2}));
  EXPECT_EQ(journal.entries()[1].starts, 1);
  EXPECT_EQ(journal.input("waiting"), std::string("a\0b", 3));
  EXPECT_FALSE(journal.input_size("proved") || journal.input_size("removed"));
}

TEST_F(LotusJournal, RefusesANewerOrForeignFileAndOneInUse) {
  {
    const Journal first(folder_.path());
    EXPECT_THAT(refusal(), HasSubstr("lotus.sqlite: another daemon is using it"));
  }
  alter("PRAGMA user_version = 2");
  EXPECT_THAT(refusal(), HasSubstr("made by a newer Grotto: its format is version 2"));
  alter("PRAGMA application_id = 1");
  EXPECT_THAT(refusal(), HasSubstr("another program's database"));
}

TEST_F(LotusJournal, NamesDamageAndLeavesTheFileAsItIs) {
  const Bytes intact = read_file(path_, kMiB);
  Bytes overwritten = intact;
  std::ranges::fill(std::span(overwritten).subspan(4096, 4096), 0xab);
  for (const Bytes& damaged :
       {overwritten, Bytes(intact.begin(), intact.end() - 4096), Bytes(5000, 'x')}) {
    write_file(path_, damaged);
    EXPECT_THAT(refusal(), HasSubstr("lotus.sqlite: the journal is damaged"));
    EXPECT_EQ(read_file(path_, kMiB), damaged);
  }
}

}  // namespace
}  // namespace grotto::test
