#include <fmt/ranges.h>

#include "base/os/file.h"
#include "cli/commands.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/with_readers.h"
#include "sectors/store_check.h"

namespace grotto::cli {
namespace {

using sectors::CheckReport;

Report faults_json(const std::vector<CheckReport::Fault>& faults) {
  Report entries = Report::array();
  for (const auto& [sector, cause] : faults) {
    entries.push_back({{"name", sector.name()},
                       {"miner", sector.miner},
                       {"sector", sector.number},
                       {"updated", sector.is_updated},
                       {"cause", cause}});
  }
  return entries;
}

void print_check(const CheckReport& report, double seconds) {
  for (const auto& [sector, cause] : report.bad) fmt::print("{}: {}\n", sector.name(), cause);
  for (const auto& [sector, cause] : report.unread)
    fmt::print("{}: could not be checked: {}\n", sector.name(), cause);
  if (report.sector_count > 0) {
    fmt::print("{} of {} sectors are good ({:.1f} s)\n",
               report.sector_count - report.bad.size() - report.unread.size(), report.sector_count,
               seconds);
  }
  for (const std::string& gap : report.not_checked) fmt::print("Not checked: {}\n", gap);
}

void throw_unless_passed(const CheckReport& report) {
  std::vector<std::string> failures = report.store_faults;
  if (!report.bad.empty())
    failures.push_back(
        fmt::format("{} of {} sectors are bad", report.bad.size(), report.sector_count));
  if (!report.unread.empty())
    failures.push_back(fmt::format("{} of {} sectors could not be checked", report.unread.size(),
                                   report.sector_count));
  if (!failures.empty()) throw bad_input("{}", fmt::join(failures, "; "));
}

struct CheckSectors {
  std::string store;
  std::vector<std::string> more_stores;
  std::optional<std::string> expected_list;
  std::optional<std::string> miner;
  uint64_t challenges = 10;
  ReadTimeout read_timeout;
  bool json = false;

  void declare(Command command) {
    command.required("store", store, "The folder that holds sealed/ and cache/");
    command.option("more", more_stores, "Further stores");
    command.option("--expect", expected_list,
                   "A file with the chain's sectors, as `lotus state sectors MINER` prints them");
    command.option("--miner", miner, "Check only this miner's sectors, such as f01000");
    command.option("--challenges", challenges, "Random leaves to open in each sector [10]");
    read_timeout.declare(command);
    command.flag("--json", json, "Print the result as JSON");
  }

  sectors::StoreCheck order() const {
    check_range("--challenges", challenges, 1, 1000);
    sectors::StoreCheck check{.stores = {store}, .leaf_count = challenges};
    check.stores.insert(check.stores.end(), more_stores.begin(), more_stores.end());
    if (miner) check.miner = in_context("--miner", [&] { return sectors::miner_number(*miner); });
    if (expected_list) {
      check.expected = in_context(*expected_list, [&] {
        return sectors::read_expected_sectors(as_text(read_file(*expected_list, kGiB)));
      });
    }
    return check;
  }

  void run() const {
    const sectors::StoreCheck check = order();
    with_readers(read_timeout, [&](sectors::Readers& readers) {
      const Clock::time_point start = Clock::now();
      const CheckReport report = check_stores(check, readers, ProgressBar().of("checking sectors"));
      if (json) {
        print_json({{"sectors", report.sector_count},
                    {"bad", faults_json(report.bad)},
                    {"seconds", seconds_since(start)},
                    {"unread", faults_json(report.unread)},
                    {"store_faults", report.store_faults},
                    {"not_checked", report.not_checked}});
      } else {
        print_check(report, seconds_since(start));
      }
      throw_unless_passed(report);
    });
  }
};

}  // namespace

void add_sectors(Command parent) {
  parent.group("sectors", "Work with sealed sectors on disk")
      .add<CheckSectors>("check", "Challenge every sector of some stores, and list the bad ones");
}

}  // namespace grotto::cli
