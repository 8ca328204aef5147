#include "filecoin/commitment_cid.h"
#include "frontends/lotus/api_info.h"
#include "frontends/lotus/messages.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

TEST(LotusApiInfo, IsReadAsOperatorsWriteIt) {
  const std::map<std::string, std::string> urls{
      {"a.b-c_d:/ip4/10.0.0.1/tcp/2345/http", "http://10.0.0.1:2345"},
      {"MINER_API_INFO=a.b-c_d:/ip6/fd00::1/tcp/2345/http\n", "http://[fd00::1]:2345"},
      {"\xEF\xBB\xBF"
       "export MINER_API_INFO=\"a.b-c_d:/dns/miner/tcp/1\"\r\n",
       "http://miner:1"},
      {"a.b-c_d:/dns4/miner/tcp/443/wss", "https://miner:443"},
      {" a.b-c_d:ws://miner:2345/ ", "http://miner:2345"},
      {"a.b-c_d:/ip4/10.0.0.1/tcp/2345/http/", "http://10.0.0.1:2345"},
      {"STORAGE_API_INFO=a.b-c_d:/dns/one/tcp/1,e.f:/dns/other/tcp/2", "http://one:1"},
      {"a.b-c_d:/dns/miner/tcp/443/tls/sni/miner/ws/p2p/12D3Koo", "https://miner:443"},
      {"a.b-c_d:/dns/tls/tcp/1/ws", "http://tls:1"},
      {"a.b-c_d:/ip6zone/eth0/ip6/fe80::1/tcp/1", "http://[fe80::1%25eth0]:1"},
      {"a.b-c_d:HTTP://user:word@miner:1/lotus//?key=1", "http://miner:1/lotus"},
      {"a.b-c_d:https://miner/lotus", "https://miner:443/lotus"}};
  for (const auto& [text, url] : urls) {
    EXPECT_EQ(lotus::ApiInfo::parse(text).token, "a.b-c_d") << text;
    EXPECT_EQ(lotus::ApiInfo::parse(text).url.text(), url);
  }
  EXPECT_EQ((lotus::ApiInfo::parse("a:ws://miner/?key=1").url / "rpc/v0").with_query(),
            "http://miner:80/rpc/v0?key=1");
  EXPECT_THAT(error_of([] { lotus::ApiInfo::parse("FULLNODE_API_INFO=a:/ip4/10.0.0.1/tcp/1234"); }),
              HasSubstr("a chain node's"));
}

TEST(LotusApiInfo, ARefusalNeverQuotesIt) {
  for (const char* text :
       {"SECRET", "SECRET:", "SECRET:/ip4/a/udp/1", "SECRET:ftp://a", "http://SECRET",
        "SECRET:http://a:65536", "SECRET:http://a\nSECRET:http://b"}) {
    EXPECT_THAT(error_of([&] { lotus::ApiInfo::parse(text); }),
                testing::AllOf(HasSubstr("it must be TOKEN:"), testing::Not(HasSubstr("SECRET"))));
  }
}

TEST(CommitmentCid, GivesThePublishedCommitmentOfAnEmpty32GiBSector) {
  const std::string cid = "baga6ea4seaqao7s73y24kcutaosvacpdjgfe5pw76ooefnyqw4ynr3d2y6x2mpq";
  EXPECT_EQ(to_hex(commitment_in_cid(cid, "it").to_bytes()),
            "077e5fde35c50a9303a55009e3498a4ebedff39c42b710b730d8ec7ac7afa63e");
  for (const std::string& bad : {std::string(), std::string("b"), cid.substr(1), cid + "aa",
                                 cid.substr(0, 60), "B" + cid.substr(1), cid.substr(0, 63) + "1"})
    EXPECT_THAT(error_of([&] { commitment_in_cid(bad, "it"); }), HasSubstr("not the CID")) << bad;
}

TEST(LotusCall, ThatIsCutShortStillTellsWhomToAnswer) {
  const auto call = lotus::RpcCall::parse_head(
      R"({"jsonrpc":"2.0","id":7,"method":"Filecoin.SealCommit2","params":)"
      R"([{"ID":{"Miner":1000,"Number":9},"ProofType":8},"eyJy)");
  EXPECT_EQ(call.id, "7");
  EXPECT_EQ(call.method, "Filecoin.SealCommit2");
  EXPECT_EQ(lotus::SectorId::of_sealing_call(call.params).number, 9);
  EXPECT_EQ(lotus::SectorId::of_sealing_call("[{\"ID\":").number, 0);
}

TEST(LotusCall, PastALimitIsRefused) {
  const auto window = [](const std::string& sectors) {
    const std::string params = fmt::format(R"([13,1000,{},0,"{}"])", sectors, to_base64(Bytes32{}));
    return error_of([&] { lotus::PostCall::read(ProofKind::wpost, params); });
  };
  std::string many = "[0";
  for (int i = 0; i < 2349; ++i) many += ",0";
  EXPECT_EQ(window(many + "]"), "the sectors has 2350 entries, not 1 to 2349");
  EXPECT_THAT(window(std::string(2000, '[') + std::string(2000, ']')), HasSubstr("too deep"));
  EXPECT_THAT(window(R"([{"SectorNumber":9,"Challenge":[0,0,0,0,0,0,0,0,0,0]}])"),
              HasSubstr("sector 9: its challenges are not those that the randomness gives"));
  EXPECT_THAT(error_of([] {
                lotus::RpcCall::parse(R"({"method":"a","id":")" + std::string(300, 'x') + "\"}");
              }),
              HasSubstr("longer than 256"));
}

}  // namespace
}  // namespace grotto::test
