#include "cli/commands.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "cli/with_readers.h"
#include "sectors/store.h"

namespace grotto::cli {
namespace {

struct CheckSectors {
  std::string store;
  uint64_t challenges = 10;
  ReadTimeout read_timeout;
  bool json = false;

  void declare(Command command) {
    command.required("store", store, "The folder that holds sealed/ and cache/");
    command.option("--challenges", challenges, "Random leaves to open in each sector [10]");
    read_timeout.declare(command);
    command.flag("--json", json, "Print the result as JSON");
  }

  void check(sectors::Readers& readers) const {
    const Clock::time_point start = Clock::now();
    const std::set<sectors::StoredSector> stored = sectors::list_store(store, readers);
    std::vector<sectors::Read> reads;
    reads.reserve(stored.size());
    for (const auto& sector : stored) reads.push_back(random_challenge(store, sector, challenges));
    const auto results = readers.run(std::move(reads), ProgressBar().of("checking sectors"));

    Report bad = Report::array();
    auto result = results.begin();
    for (const auto& sector : stored) {
      const auto& fault = result++->fault;
      if (!fault) continue;
      if (!json) fmt::print("{}: {}\n", sector.name(), *fault);
      bad.push_back({{"name", sector.name()},
                     {"miner", sector.miner},
                     {"sector", sector.number},
                     {"updated", sector.is_updated},
                     {"cause", *fault}});
    }
    if (json) {
      print_json({{"sectors", stored.size()}, {"bad", bad}, {"seconds", seconds_since(start)}});
    } else {
      fmt::print("{} of {} sectors are good ({:.1f} s)\n", stored.size() - bad.size(),
                 stored.size(), seconds_since(start));
    }
    if (!bad.empty()) throw bad_input("{} of {} sectors are bad", bad.size(), stored.size());
  }

  void run() const {
    check_range("--challenges", challenges, 1, 1000);
    with_readers(read_timeout, [&](sectors::Readers& readers) { check(readers); });
  }
};

}  // namespace

void add_sectors(Command parent) {
  parent.group("sectors", "Work with sealed sectors on disk")
      .add<CheckSectors>("check", "Challenge every sector of a store, and list the bad ones");
}

}  // namespace grotto::cli
