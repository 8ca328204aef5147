#include "sectors/expected_sectors.h"

#include "filecoin/commitment_cid.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

constexpr std::string_view kSealedCid =
    "bagboea4b5abcaaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaibaeaqcaib";

// The sectors as MINER/NUMBER, with a mark on each that has its comm_r. A @ stands for the CID.
std::string sectors_listed_in(std::string text) {
  for (size_t at = text.find('@'); at != std::string::npos; at = text.find('@'))
    text.replace(at, 1, kSealedCid);
  std::string summary;
  for (const auto& [miner, number, comm_r] : sectors::read_expected_sectors(text)) {
    summary += fmt::format("{}/{}{} ", miner ? std::to_string(*miner) : "", number,
                           comm_r == commitment_in_cid(kSealedCid, "it") ? "+" : "");
  }
  return summary;
}

TEST(ExpectedSectors, AreReadAsLotusPrintsThemAndAsPeopleSaveThem) {
  for (const char* text :
       {"7: @\n9: @\n", "Sector Number, Sealed CID\n7, @\n9, @", "7 @\n\n9  @\n",
        "Sector Number,Deadline,Partition,Sealed CID,Activation (UTC)\n7,1,0,@,2026-01-01 "
        "10:00:00\n9,2,0,@,2026-01-01 10:00:00\n",
        "\xEF\xBB\xBFOur sectors\r\n\r\n\"Sector Number\";\"Sealed "
        "CID\"\r\n\"7\";\"@\"\r\n;\r\n9;@\r\n",
        "Sealed CID\tSector Number\n@\t7\nSealed CID\tSector Number\n@\t9\n"})
    EXPECT_EQ(sectors_listed_in(text), "/7+ /9+ ") << text;
  EXPECT_EQ(sectors_listed_in("7\n9\n"), "/7 /9 ");
  EXPECT_EQ(sectors_listed_in("ID  State       OnChain  Active  Expiration\n"
                              "7   Proving     YES      YES     1550097 (in 1 year, 2 weeks)\n"
                              "8   PreCommit1  NO       NO      n/a\n"
                              "  Error: no space\n"),
            "/7 ");
}

TEST(ExpectedSectors, AreReadFromCuriosDatabase) {
  EXPECT_EQ(sectors_listed_in("sp_id,sector_num,orig_sealed_cid,cur_sealed_cid\n1000,7,old,@\n"),
            "1000/7+ ");
  EXPECT_EQ(sectors_listed_in(" sp_id | sector_num | cur_sealed_cid\n-------+------------+-----\n"
                              "  1000 |          7 | @\n  1001 |          7 | @\n(2 rows)\n\n"),
            "1000/7+ 1001/7+ ");
}

TEST(ExpectedSectors, ThatAreNotClearAreRefusedWithTheLine) {
  const std::map<std::string, std::string> errors{
      {"1000,7,@\n", "line 1: the list needs its header line"},
      {"7: @\nx: @\n", "line 2: \"x\" is not a sector's number"},
      {"7: @\n9: bagboea4b5\n", "line 2: its sealed CID is"},
      {"7: @\n9\n", "line 2: it has no column 2"},
      {"ID,State\n\"1,234\",Proving\n", "line 2: it has 3 columns, not 2"},
      {"7\n#N/A\n", "line 2: \"#N/A\" is not a sector's number"},
      {"CIDcommR: @\n", "line 1: no header line"},
      {"ERROR: could not get API info\n", "it lists no sector"}};
  for (const auto& entry : errors)
    EXPECT_THAT(error_of([&] { sectors_listed_in(entry.first); }), HasSubstr(entry.second));
}

}  // namespace
}  // namespace grotto::test
