#include "service/config/config.h"

#include "frontends/grpc/job_registry.h"
#include "service/config/config_values.h"
#include "support/helpers.h"

namespace grotto::test {
namespace {

Config config_of(std::string_view toml) { return Config::read(TempDir().write("cuzk.toml", toml)); }

TEST(Config, HonoursTheKeysThatStillMeanSomething) {
  const Config config = config_of(R"(
    daemon = { listen = "[::1]:1234", shutdown_grace = "2m" }
    srs = { param_cache = "/keys", preload = ["porep-32g", "winning-32g"] }
    memory = { total_budget = "1.5GiB" }
    gpus = { devices = [2, 0], gpu_workers_per_device = 1, vram_limit = "60GB", idle_timeout = "2m" }
    synthesis = { threads = 3 }
    pipeline = { max_parallel_synthesis = 0, max_gpu_queue_depth = 9 }
    logging = { level = "WARN,cuzk_core=debug" })");
  EXPECT_EQ(config.listen, "[::1]:1234");
  EXPECT_EQ(config.shutdown_grace, std::chrono::minutes(2));
  EXPECT_EQ(config.params_dir, "/keys");
  EXPECT_EQ(config.preload.at(1).name(), "winning-32g");
  EXPECT_EQ(config.host_budget(), 1536 * kMiB);
  EXPECT_THAT(config.devices.cards, testing::ElementsAre(CardName(2), CardName(0)));
  EXPECT_EQ(config.engine.device_budget, 60'000'000'000);
  EXPECT_EQ(config.engine.idle_timeout, std::chrono::minutes(2));
  EXPECT_EQ(config.engine.partitions_per_device, 1);
  EXPECT_EQ(config.engine.threads, 3);
  EXPECT_EQ(config.engine.witness_workers, EngineSettings().witness_workers);
  EXPECT_EQ(config.engine.lookahead, 9);
  EXPECT_EQ(config.log_level, "warn");
  EXPECT_TRUE(config.notes.empty() && config.warnings.empty());
}

TEST(Config, TakesValuesAsOtherProgramsSpellThem) {
  const Config config = config_of(R"(
    daemon.shutdown_grace = "1h 30m"
    srs.preload = ["PoRep-32GiB"]
    memory.total_budget = "AUTO"
    gpus.vram_limit = "12G"
    logging = { level = "warning", format = "JSON" })");
  EXPECT_EQ(config.shutdown_grace, std::chrono::minutes(90));
  EXPECT_EQ(config.preload.at(0).name(), "porep-32g");
  EXPECT_EQ(config.host_budget(), Config().host_budget());
  EXPECT_EQ(config.engine.device_budget, 12 * kGiB);
  EXPECT_EQ(config.log_level, "warn");
  EXPECT_EQ(config.log_format, LogFormat::json);
  EXPECT_EQ(config_of("gpus.vram_limit = 'auto'").engine.device_budget,
            EngineSettings().device_budget);
}

TEST(Config, FixesTheKindOfAdditionOnlyIfAsked) {
  EXPECT_FALSE(config_of("# nothing").devices.additions);
  EXPECT_FALSE(config_of("gpus.additions = 'auto'").devices.additions);
  EXPECT_EQ(config_of("gpus.additions = 'XYZZ'").devices.additions, cuda::Additions::xyzz);
  EXPECT_EQ(config_of("gpus.additions = 'mixed'").devices.additions, cuda::Additions::mixed);
  EXPECT_THAT([] { config_of("gpus.additions = 'fast'"); },
              testing::ThrowsMessage<Error>(HasSubstr("auto, affine, mixed or xyzz")));
}

TEST(Config, ReadsTheLotusTableAndRefusesOneThatCannotWork) {
  EXPECT_TRUE(config_of("# nothing").lotus.empty());
  const Config config = config_of(R"(
    daemon.state_dir = "/state"
    [lotus]
    listen = "0.0.0.0:3457"
    advertise = "10.0.0.5:3457"
    roles = ["winning_post", "window_post"]
    stores = ["/a", "/b"]
    read_timeout = "5s")");
  EXPECT_THAT(config.lotus.at(0).roles, testing::ElementsAre(Lane::window, Lane::winning));
  EXPECT_THAT(config.lotus.at(0).stores, testing::ElementsAre("/a", "/b"));
  EXPECT_EQ(config.lotus.at(0).read_timeout, std::chrono::seconds(5));
  EXPECT_EQ(config.state_folder(), "/state");
  EXPECT_TRUE(config.warnings.empty());

  const auto refusal = [](const std::string& keys) {
    return error_of([&] { config_of("[lotus]\n" + keys); });
  };
  EXPECT_THAT(refusal(""), HasSubstr("lotus.listen: it must be set"));
  EXPECT_THAT(refusal("listen = '0.0.0.0:1'"), HasSubstr("lotus.advertise: it must be set"));
  EXPECT_THAT(refusal("roles = ['c2']"), HasSubstr("\"c2\" is not sealing, window_post or"));
  EXPECT_THAT(refusal("read_timeout = 0"), HasSubstr("lotus.read_timeout: it must be at least"));
  EXPECT_THAT(refusal("listen = 'a:1'\napi_info_file = 'eyJhbGciSECRET:/ip4/1.2.3.4'"),
              testing::AllOf(HasSubstr("not the token itself"), testing::Not(HasSubstr("SECRET"))));
}

TEST(Config, ReadsALotusTableForEachMinerAndNamesThem) {
  const Config config = config_of(R"(
    [[lotus]]
    name = "north"
    listen = "10.0.0.5:3457"
    stores = ["/a"]
    [[lotus]]
    listen = "10.0.0.5:3458"
    api_info_file = "south.api"
    roles = ["window_post"])");
  ASSERT_EQ(config.lotus.size(), 2);
  EXPECT_EQ(config.lotus[0],
            (LotusConfig{.name = "north", .listen = "10.0.0.5:3457", .stores = {"/a"}}));
  EXPECT_EQ(config.lotus[1], (LotusConfig{.name = "10.0.0.5:3458",
                                          .listen = "10.0.0.5:3458",
                                          .api_info_file = "south.api",
                                          .roles = {Lane::window}}));
  EXPECT_TRUE(config.warnings.empty());
  EXPECT_EQ(config_of("[lotus]\nlisten = 'a:1'").lotus.at(0).name, "");
}

TEST(Config, RefusesLotusTablesThatClashAndSaysWhich) {
  const auto refusal = [](const std::string& keys) {
    return error_of(
        [&] { config_of("[[lotus]]\nname = 'a'\nlisten = 'a:1'\n[[lotus]]\n" + keys); });
  };
  EXPECT_THAT(refusal(""), HasSubstr("the [[lotus]] on line 4: lotus.listen: it must be set"));
  EXPECT_THAT(refusal("listen = 'a:1'"), HasSubstr("an earlier table has a:1"));
  EXPECT_THAT(refusal("listen = 'a:2'"), HasSubstr("lotus.api_info_file: it must be set"));
  EXPECT_THAT(refusal("listen = 'a:2'\napi_info_file = 'b'\nname = 'a'"),
              HasSubstr("an earlier table is also called \"a\""));
  EXPECT_THAT(refusal("name = ''"), HasSubstr("lotus.name: it must have 1 to"));
}

TEST(Config, TellsWhichKeysHaveChangedHoweverTheFileIsLaidOut) {
  const Config before =
      config_of("gpus.devices = [0, 1]\ngpus.enabled = true\nsrs.param_cache = 'a'");
  const Config after = config_of(
      "srs.param_cache = \"a\"\nsynthesis.threads = 2\n[gpus]\ndevices = [0,2] # "
      "Two.\n[lotus]\nlisten = 'a:1'");
  EXPECT_THAT(before.keys_changed_in(after),
              testing::ElementsAre("gpus.devices", "gpus.enabled", "synthesis.threads"));
}

TEST(Config, AFileWithoutAnAddressMeansCuzksAndNoFileMeansLoopback) {
  EXPECT_EQ(config_of("# nothing").listen, "unix:///run/curio/cuzk.sock");
  EXPECT_EQ(Config().listen, "127.0.0.1:9820");
}

TEST(Config, ABadValueNamesItsKey) {
  for (const std::string line : {"memory.total_budget = 'lots'",
                                 "memory.total_budget = '-1GiB'",
                                 "memory.safety_margin = 'nan'",
                                 "memory.eviction_min_idle = '5 fortnights'",
                                 "daemon.listen = 'localhost'",
                                 "daemon.listen = 'a:70000'",
                                 "daemon.status_listen = 9821",
                                 "gpus.devices = [0, 0]",
                                 "gpus.devices = 'all'",
                                 "srs.preload = ['porep-1t']",
                                 "pipeline.enabled = 'yes'",
                                 "synthesis.threads = -1",
                                 "logging.level = 'loud'",
                                 "logging.format = 1",
                                 "daemon.allow = []",
                                 "daemon.allow = '10.0.0.1'",
                                 "daemon.status_allow = ['curio']",
                                 "daemon.shutdown_grace = '1h 30'",
                                 "tls.listen = 'unix:///a'",
                                 "tls.token_file = ''"}) {
    EXPECT_THAT(error_of([&] { config_of(line); }),
                HasSubstr("cuzk.toml: " + line.substr(0, line.find(' ')) + ": "));
  }
  EXPECT_THAT(error_of([] { config_of("\n[daemon"); }), HasSubstr("cuzk.toml: line 2"));
}

TEST(Config, AnUnknownLogFormatWarnsAsCuzksFilesMayHaveOne) {
  EXPECT_EQ(config_of("logging.format = 'json'").log_format, LogFormat::json);
  EXPECT_THAT(config_of("logging.format = 'text'").warnings, testing::IsEmpty());
  const Config config = config_of("logging.format = 'pretty'");
  EXPECT_EQ(config.log_format, LogFormat::text);
  EXPECT_THAT(config.warnings, testing::ElementsAre(HasSubstr("logging.format")));
}

TEST(Config, HalfATlsSectionIsRefused) {
  const auto error = [](const std::string& keys) {
    return error_of([&] { config_of("tls = {" + keys + "}"); });
  };
  EXPECT_THAT(error("token_file = 't'"), HasSubstr("tls.listen: it must be set"));
  EXPECT_THAT(error("listen = 'a:1', cert = 'c', token_file = 't'"),
              HasSubstr("needs tls.cert and tls.key"));
  EXPECT_THAT(error("listen = 'a:1', cert = 'c', key = 'k'"), HasSubstr("or anyone could call"));
}

TEST(Config, ANearMissOfAnAccessSettingIsRefusedAndTheRightOneNamed) {
  for (const auto& [key, meant] :
       std::map<std::string, std::string>{{"daemon.alow", "daemon.allow"},
                                          {"daemon.allwo", "daemon.allow"},
                                          {"daemon.Allow", "daemon.allow"},
                                          {"daemon.allowed_ips", "daemon.allow"},
                                          {"daemon.alow-list", "daemon.allow"},
                                          {"daemon.whitelist", "daemon.allow"},
                                          {"deamon.allow", "daemon.allow"},
                                          {"allow", "daemon.allow"},
                                          {"logging.allow", "daemon.allow"},
                                          {"daemon.status_alow", "daemon.status_allow"},
                                          {"daemon.satus_allow", "daemon.status_allow"},
                                          {"daemon.status.allow", "daemon.status_allow"},
                                          {"tls.clientCA", "tls.client_ca"},
                                          {"tls.cleint_ca", "tls.client_ca"},
                                          {"tls.ca_file", "tls.client_ca"},
                                          {"tls.token", "tls.token_file"},
                                          {"daemon.tokn_file", "tls.token_file"}}) {
    for (const char* value : {" = ['10.0.0.1']", " = 'text'"}) {
      EXPECT_THAT(error_of([&] { config_of(key + value); }),
                  testing::AllOf(HasSubstr(quote(key)), HasSubstr("write it as " + meant + ",")));
    }
  }
  EXPECT_THAT(error_of([] { config_of("[[daemon]]\nallow = ['::1']"); }), HasSubstr("[[daemon]]"));
}

TEST(Config, OtherUnknownKeysOnlyWarn) {
  for (const char* line : {"gpus.allow_peer_access = true", "logging.slow = '5s'",
                           "daemon.alias = 'a'", "metrics.token = 't'", "srs.cache = '/a'"})
    EXPECT_THAT(config_of(line).warnings, testing::ElementsAre(HasSubstr("is unknown"))) << line;
}

TEST(Config, FindsEachPortThatAnyoneCouldUse) {
  for (const auto& [keys, exposed] : std::map<std::string, size_t>{
           {"", 0},
           {"listen = '127.9.9.9:1', status_listen = '[::1]:2'", 0},
           {"listen = 'localhost:1'", 0},
           {"listen = '0.0.0.0:1'", 1},
           {"listen = 'prover:1', status_listen = '[::]:2'", 2},
           {"listen = '10.0.0.1:1', status_listen = '[::]:2', allow = ['10.0.0.0/8']", 0},
           {"listen = '10.0.0.1:1', status_listen = '[::]:2', status_allow = ['::1']", 1},
           {"status_listen = '[::]:2', allow = ['::1'], status_allow = ['::/0']", 1},
           {"listen = '10.0.0.1:1', allow = ['::1', '0.0.0.0/0']", 1}}) {
    EXPECT_EQ(config_of("daemon = {" + keys + "}").exposures().size(), exposed) << keys;
  }
}

TEST(Config, AddressesSplitAsWritten) {
  EXPECT_EQ(parse_host_and_port("[::1]:80").host, "::1");
  EXPECT_EQ(parse_socket_path("unix:///run/a.sock"), "/run/a.sock");
  EXPECT_EQ(parse_socket_path("0.0.0.0:9820"), "");
}

TEST(JobRegistry, KeepsUnfinishedJobsAndExpiresFinishedOnes) {
  JobRegistry registry(Clock::duration(-1));
  std::promise<Outcome> first;
  std::promise<Outcome> second;
  registry.add({"same", {.id = 1, .outcome = first.get_future()}});
  registry.add({"same", {.id = 2, .outcome = second.get_future()}});
  EXPECT_EQ(registry.find("same").size(), 2);
  first.set_value({});
  ASSERT_EQ(registry.find("same").size(), 1);
  EXPECT_EQ(registry.find("same")[0].ticket.id, 2);
}

}  // namespace
}  // namespace grotto::test
