#include "frontends/damocles/processor_lines.h"

#include <fmt/ranges.h>

#include "support/helpers.h"
#include "support/seeded.h"

namespace grotto::test {
namespace {

std::string snap_line(const std::string& type, const std::string& partitions) {
  return fmt::format(R"({{"id":7,"task":{{"registered_proof":"{}","vannilla_proofs":{},)"
                     R"("comm_r_old":{},"comm_r_new":{},"comm_d_new":{}}}}})",
                     type, partitions, std::vector(32, 1), std::vector(32, 2), std::vector(32, 3));
}

std::string task_refusal(ProofKind kind, const std::string& line) {
  const cli::ProcessorTask task = cli::parse_task_line(kind, line);
  EXPECT_EQ(task.id, 7);
  return std::get<Error>(task.request).what();
}

TEST(ProcessorLines, ReadsASnapTaskOfEverySize) {
  uint64_t number = 0;
  for (const std::string size : {"2KiB", "8MiB", "512MiB", "32GiB", "64GiB"}) {
    const std::string line = snap_line("StackedDrg" + size + "V1", "[[97,0,255],[]]");
    const auto request = std::get<Request>(
        cli::parse_task_line(ProofKind::snap, "\xEF\xBB\xBF" + line + "\r").request);
    EXPECT_EQ(request.registered_proof, number++);
    EXPECT_THAT(request.vanilla_proofs, testing::ElementsAre(std::string("a\0\xFF", 3), ""));
    EXPECT_EQ(request.comm_r_old, std::string(32, 1));
    EXPECT_EQ(request.comm_r_new, std::string(32, 2));
    EXPECT_EQ(request.comm_d_new, std::string(32, 3));
  }
}

TEST(ProcessorLines, PassesOnAC2TaskAsItWasWritten) {
  const std::string task = R"({ "sector_id": 1e0, "c1out": {"a": "}\u0041"}, "prover_id": [ ] })";
  const auto read = cli::parse_task_line(ProofKind::porep, R"({"task": )" + task + R"(, "id": 7})");
  EXPECT_EQ(std::get<Request>(read.request).vanilla_proof, task);
}

TEST(ProcessorLines, ABadTaskKeepsItsIdAndNamesTheCause) {
  const std::string type = "StackedDrg32GiBV1";
  const auto snap = [](const std::string& line) { return task_refusal(ProofKind::snap, line); };
  EXPECT_THAT(snap(R"({"id":7})"), HasSubstr("no key \"task\""));
  EXPECT_THAT(snap(snap_line(type + "_1", "[]")), HasSubstr("not a registered update proof"));
  EXPECT_THAT(snap(snap_line(type, "[[256]]")), HasSubstr("256, which is not a byte"));
  EXPECT_THAT(snap(snap_line(type, R"(["AA=="])")), HasSubstr("not an array"));
  EXPECT_THAT(snap(snap_line(type, fmt::format("{}", std::vector(17, std::vector{0})))),
              HasSubstr("17 partitions"));
  EXPECT_THAT(task_refusal(ProofKind::porep, snap_line(type, "[]")), HasSubstr("no key \"c1out\""));
  EXPECT_THAT(task_refusal(ProofKind::porep, R"({"task":{"c1out":{},"sector_id":1},"id":7})"),
              HasSubstr("no key \"prover_id\""));
}

TEST(ProcessorLines, ALineWithoutAnIdThrows) {
  const auto error = [](const std::string& line) {
    return error_of([&] { cli::parse_task_line(ProofKind::porep, line); });
  };
  EXPECT_THAT(error(R"({"task":{}})"), HasSubstr("no key \"id\""));
  EXPECT_THAT(error(R"({"id":-1})"), HasSubstr("id is not a non-negative integer"));
  EXPECT_THAT(error(std::string(2000, '[') + std::string(2000, ']')), HasSubstr("too deep"));
}

TEST(ProcessorLines, RandomDamageGivesATaskOrAnError) {
  Seeded random;
  std::map<std::string, int> outcomes;
  for (int trial = 0; trial < 3000; ++trial) {
    std::string line = snap_line("StackedDrg2KiBV1", "[[1,2,3],[4]]");
    line[random.integer() % line.size()] = static_cast<char>(random.integer() % 128);
    try {
      const auto task = cli::parse_task_line(ProofKind::snap, line);
      ++outcomes[std::holds_alternative<Request>(task.request) ? "read" : "refused"];
    } catch (const Error& error) {
      EXPECT_EQ(error.cause(), Cause::bad_input);
      ++outcomes["unanswerable"];
    }
  }
  EXPECT_EQ(outcomes.size(), 3);
}

TEST(ProcessorLines, AnAnswerIsOneLineWhateverItsMessageHolds) {
  EXPECT_EQ(cli::failure_line(UINT64_MAX, "a\n\"b\xFF"),
            R"({"id":18446744073709551615,"err_msg":"a\n\"b�","output":null})");
}

}  // namespace
}  // namespace grotto::test
