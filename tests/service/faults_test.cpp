// Faults injected through the back-end interface, as a gRPC caller and Prometheus see them.
#include <regex>

#include "api/request_message.h"
#include "cli/client.h"
#include "daemon/daemon.h"
#include "engine/pretend_machine.h"
#include "frontends/grpc/call_failure.h"

namespace grotto::test {
namespace {

using Answer = cuzk::v1::AwaitProofResponse;

class PretendDaemon : public PretendMachine {
 public:
  PretendDaemon(size_t device_count, Clock::duration stall_timeout)
      : daemon_({.listen = "127.0.0.1:0",
                 .engine = {.stall_timeout = stall_timeout, .takes_uploads = true},
                 .log_level = "error"},
                {catalog(), devices(std::vector<uint64_t>(device_count, 48), Keys::streamed)}) {
    await([&] { return sum_of("grotto_device_in_service") == static_cast<double>(device_count); });
  }

  PretendDaemon(const PretendDaemon&) = delete;
  PretendDaemon& operator=(const PretendDaemon&) = delete;
  ~PretendDaemon() { mend(); }

  Daemon& daemon() { return daemon_; }

  std::future<Answer> prove(uint64_t number) {
    return std::async(std::launch::async, [this, number] {
      cuzk::v1::ProveRequest call;
      *call.mutable_submit() = to_message(request(ProofKind::porep, number, 3));
      const Answer answer = client_.prove(call);
      EXPECT_TRUE(answer.proof().empty() || is_proof(as_bytes(answer.proof()), number, 3));
      return answer;
    });
  }

  cuzk::v1::GetStatusResponse status() const { return client_.status(); }
  v1::ReadinessReport readiness() const { return client_.readiness(); }

  // Over the series that a regular expression finds.
  double sum_of(const std::string& series) const {
    const std::string text = client_.metrics();
    const std::regex line("\n" + series + "\\S* (\\S+)");
    double sum = 0;
    for (std::sregex_iterator match(text.begin(), text.end(), line), end; match != end; ++match)
      sum += std::stod((*match)[1]);
    return sum;
  }

 private:
  Daemon daemon_;
  cli::Client client_{.address = daemon_.address(), .timeout = std::chrono::minutes(1)};
};

constexpr auto kShortTimeout = std::chrono::seconds(2);
constexpr auto kLongTimeout = std::chrono::minutes(2);

std::string faults_named(const std::string& fault) {
  return "grotto_device_faults_total\\S*" + fault;
}

// The stage that the fault strikes once, and how many devices there are.
class DaemonFaults : public testing::TestWithParam<std::tuple<std::string, size_t>> {
 protected:
  static std::string steps() { return "^" + std::get<0>(GetParam()); }
  static size_t device_count() { return std::get<1>(GetParam()); }

  static void expect_recovery(PretendDaemon& daemon, std::future<Answer> first,
                              const std::string& metric) {
    const Answer answer = first.get();
    EXPECT_EQ(answer.proof().size(), 3 * 192) << answer.error_message();
    EXPECT_GE(daemon.sum_of(metric), 1);
    daemon.await([&] {
      return daemon.sum_of("grotto_device_in_service") == static_cast<double>(device_count());
    });
    EXPECT_EQ(daemon.prove(2).get().proof().size(), 3 * 192);
  }

  // A damaged key shows only if it is used, so every device has one.
  static void expect_recovery_from(Damage damage) {
    PretendDaemon daemon(device_count(), kLongTimeout);
    daemon.corrupt(steps(), steps() == "^load" ? device_count() : 1, damage);
    expect_recovery(daemon, daemon.prove(1), faults_named("wrong_proof"));
  }
};

TEST_P(DaemonFaults, AWrongResult) { expect_recovery_from(Damage::wrong_point); }
TEST_P(DaemonFaults, APointOutsideTheSubgroup) { expect_recovery_from(Damage::outside_subgroup); }

TEST_P(DaemonFaults, AFailedAllocation) {
  PretendDaemon daemon(device_count(), kLongTimeout);
  daemon.fail(steps(), Error(Cause::device_full, "out of memory"), device_count());
  expect_recovery(daemon, daemon.prove(1), "grotto_retries_total");
}

TEST_P(DaemonFaults, ADeviceError) {
  PretendDaemon daemon(device_count(), kLongTimeout);
  daemon.fail(steps(), Error(Cause::device, "a launch failed"), device_count());
  expect_recovery(daemon, daemon.prove(1), faults_named("error"));
}

TEST_P(DaemonFaults, AStall) {
  PretendDaemon daemon(device_count(), kShortTimeout);
  daemon.hang(steps());
  auto first = daemon.prove(1);
  daemon.await([&] { return daemon.sum_of(faults_named("stall")) > 0; });
  daemon.release(steps());
  expect_recovery(daemon, std::move(first), faults_named("stall"));
}

INSTANTIATE_TEST_SUITE_P(AtEachStage, DaemonFaults,
                         testing::Combine(testing::Values("load", "quotient", "batch"),
                                          testing::Values(1, 2)),
                         [](const auto& test) {
                           return fmt::format("{}_{}", std::get<0>(test.param),
                                              std::get<1>(test.param));
                         });

TEST(DaemonService, ACardThatIsTakenOutShowsInTheStatusAndTheMetrics) {
  PretendDaemon daemon(2, kLongTimeout);
  daemon.corrupt("^(quotient .* on|test of) 1");
  for (uint64_t number = 1; daemon.status().gpus(1).name() == "pretend"; ++number) {
    ASSERT_LT(number, 20);
    ASSERT_EQ(daemon.prove(number).get().status(), Answer::COMPLETED);
  }
  EXPECT_EQ(daemon.status().gpus(1).name(), "pretend (out of service)");
  EXPECT_EQ(daemon.sum_of("grotto_device_in_service.device=.1"), 0);
  EXPECT_EQ(daemon.prove(20).get().status(), Answer::COMPLETED);
}

TEST(DaemonService, IsNotReadyWhileItsOnlyCardHasNoMemory) {
  PretendDaemon daemon(1, kLongTimeout);
  EXPECT_TRUE(daemon.readiness().ready());
  daemon.fail("^test of", Error(Cause::device_full, "out of memory"));
  daemon.fail("^quotient", Error(Cause::device, "a launch failed"), 1);
  auto answer = daemon.prove(1);
  daemon.await([&] { return !daemon.readiness().ready(); });
  EXPECT_THAT(daemon.readiness().circuits(0).reason(), testing::HasSubstr("waiting for memory"));

  daemon.mend();
  EXPECT_EQ(answer.get().status(), Answer::COMPLETED);
  EXPECT_TRUE(daemon.readiness().ready());
}

TEST(DaemonService, EachCauseHasTheCodeThatTheManualGives) {
  const auto code_for = [](Cause cause) { return status_of(Error(cause, "")).error_code(); };
  for (const Cause cause : {Cause::unreadable_key, Cause::host, Cause::device})
    EXPECT_EQ(code_for(cause), grpc::UNAVAILABLE);
  for (const Cause cause : {Cause::overloaded, Cause::device_full})
    EXPECT_EQ(code_for(cause), grpc::RESOURCE_EXHAUSTED);
}

// The waiter's answer goes to standard error, for the test outside the dying process to read.
void serve_one_request(const std::function<void(PretendMachine&)>& inject) {
  PretendDaemon daemon(1, kShortTimeout);
  inject(daemon);
  std::atomic<bool> has_heard = false;
  const std::jthread waiter([&] {
    fmt::print(stderr, "the caller heard: {}\n", daemon.prove(1).get().error_message());
    has_heard = true;
  });
  daemon.await([&] { return has_heard.load(); });
  daemon.daemon().run([] { return Order::go_on; }, [] { return Config(); });
}

TEST(DaemonDeathTest, ADeadContextGivesWaitersARetryableErrorAndExitsWithOne) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto kill_the_context = [](PretendMachine& machine) {
    machine.fail("^(quotient|test)", Error(Cause::device, "an illegal memory access"));
  };
  EXPECT_EXIT(serve_one_request(kill_the_context), testing::ExitedWithCode(1),
              "heard: try again: no device is left: GPU 0 .*illegal memory.*must be started again");
}

TEST(DaemonDeathTest, AHangThatLastsDoesTheSame) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(serve_one_request([](PretendMachine& machine) { machine.hang("^quotient"); }),
              testing::ExitedWithCode(1),
              "heard: try again: .*its work hangs.*must be started again");
}

}  // namespace
}  // namespace grotto::test
