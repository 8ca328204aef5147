// `grotto jobs` and `grotto cancel`.
#include "api/message_json.h"
#include "base/error.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/table.h"

namespace grotto::cli {
namespace {

using ListedJob = v1::JobList::Job;

std::string progress_of(const ListedJob& job) {
  if (job.has_seconds()) return "took " + brief_time(job.seconds());
  if (job.state() == "queued" || job.partitions() < 2) return job.stage();
  return fmt::format("{} {}/{}", job.stage(), job.partitions_done(), job.partitions());
}

std::vector<std::string> row_of(const ListedJob& job) {
  return {job.job() == 0 ? "-" : std::to_string(job.job()),
          job.proof_kind(),
          job.caller(),
          job.miner().empty() ? "-" : job.miner(),
          job.has_sector() ? std::to_string(job.sector()) : "-",
          brief_time(job.age_seconds()),
          job.state(),
          progress_of(job),
          quote(job.request_id()) + (job.cause().empty() ? "" : ": " + quote(job.cause()))};
}

struct ListJobs {
  static constexpr size_t kMostEndedShown = 10;

  SharedClient client;
  bool all = false;
  bool json = false;

  void declare(Command command) {
    client = add_client(command);
    command.flag("--all", all, "Show all the ended jobs that the daemon remembers, as --json does");
    command.flag("--json", json, "Print the daemon's answer as JSON");
  }

  void run() const {
    const v1::JobList list = client->jobs();
    if (json) return fmt::print("{}\n", message_json(list));
    if (list.jobs().empty()) return fmt::print("The daemon has had no jobs since it started.\n");

    std::vector<std::vector<std::string>> rows{
        {"JOB", "KIND", "CALLER", "MINER", "SECTOR", "AGE", "STATE", "STAGE", "REQUEST"}};
    size_t ended = 0;
    for (const ListedJob& job : list.jobs()) {
      if (!job.has_seconds() || all || ++ended <= kMostEndedShown) rows.push_back(row_of(job));
    }
    print_table(rows);
    if (ended > kMostEndedShown) fmt::print("--all shows {} more.\n", ended - kMostEndedShown);
  }
};

struct CancelJob {
  SharedClient client;
  std::string id;

  void declare(Command command) {
    command.required("id", id, "A job's number or its request id, as `grotto jobs` shows them");
    client = add_client(command);
  }

  void run() const {
    const v1::JobList cancelled = client->cancel_job(id);
    for (const ListedJob& job : cancelled.jobs()) {
      const std::string name = job.job() == 0 ? "the call" : fmt::format("job {}", job.job());
      fmt::print("Cancelled {} {}, which was {}.\n", name, quote(job.request_id()), job.state());
    }
  }
};

}  // namespace

void add_jobs(Command parent) {
  parent.add<ListJobs>("jobs", "List a daemon's queued, running and recent jobs");
  parent.add<CancelJob>("cancel", "Cancel one of a daemon's jobs");
}

}  // namespace grotto::cli
