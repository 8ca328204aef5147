#include "cli/params_fetch.h"

#include <fmt/ranges.h>

#include "cli/installed_folders.h"
#include "cli/progress_bar.h"
#include "cli/report.h"
#include "fetch/fetcher.h"
#include "fetch/manifest.h"

namespace grotto::cli {
namespace {

using fetch::Fetcher;
using fetch::Gateways;

struct Fetch {
  struct Wanted {
    CircuitId id;
    PublishedFile file;
  };

  std::vector<std::string> ids;
  DaemonOptions options;
  std::optional<std::string> manifest;
  std::optional<std::string> gateway_list;
  bool json = false;

  void declare(Command command) {
    command.option("ids", ids, "Circuits such as porep-32g, or a size such as 32g for all four");
    options.declare_keys_only(command);
    command.option("--manifest", manifest,
                   "CIDs and digests in the form of parameters.json [the official ones]");
    command.option("--gateways", gateway_list,
                   fmt::format("URLs to try in turn, with commas between [IPFS_GATEWAY, or {}]",
                               fmt::join(Gateways::kPublic, ", ")));
    command.flag("--json", json, "Print what was done as JSON");
  }

  std::vector<CircuitId> circuits() const {
    if (ids.empty())
      throw bad_input("name what to fetch, such as porep-32g, or 32g for all four kinds");
    std::vector<CircuitId> named;
    for (const std::string& id : ids) {
      if (const auto size = SectorSize::named(id)) {
        // The PoSts come first, since a miner can least afford to wait for them.
        for (auto kind = kProofKinds.rbegin(); kind != kProofKinds.rend(); ++kind)
          named.push_back({*kind, *size});
      } else {
        named.push_back(CircuitId::parse(id));
      }
    }
    return named;
  }

  // A daemon takes a key up as soon as its .params file appears, so the .vk comes first.
  std::vector<Wanted> wanted() const {
    std::vector<Wanted> files;
    for (const CircuitId& id : circuits()) {
      const OfficialKey key = OfficialKey::of(id);
      for (const PublishedFile& file : {key.vk, key.params})
        files.push_back({id, manifest ? fetch::find_in_manifest(*manifest, file.name) : file});
    }
    return files;
  }

  Report fetch_one(const Wanted& wanted, const std::filesystem::path& folder,
                   Gateways& gateways) const {
    const std::filesystem::path path = folder / wanted.file.name;
    const std::string label = wanted.id.name() + path.extension().string();
    const auto say_waiting = [&] {
      fmt::print(stderr, "Waiting for another program's download into {}\n", folder.string());
    };
    ProgressBar bar;
    const auto say_moving_on = [&](std::string_view failure) {
      bar.clear();
      fmt::print(stderr, "warning: {}; the next gateway is tried\n", failure);
    };
    const Fetcher fetcher{.folder = folder,
                          .gateways = gateways,
                          .checking = bar.of("checking " + label),
                          .downloading = bar.of("fetching " + label),
                          .on_wait = say_waiting,
                          .on_next_gateway = say_moving_on};
    const auto result = static_cast<size_t>(fetcher.fetch(wanted.file));
    bar.clear();

    const uint64_t size = std::filesystem::file_size(path);
    constexpr std::array kSentences{"is there already", "was fetched",
                                    "was fetched, and replaces a file with another digest"};
    if (!json) fmt::print("{} ({}) {}\n", label, format_size(size), kSentences.at(result));
    std::fflush(stdout);
    return {{"circuit", wanted.id.name()},
            {"path", path},
            {"bytes", size},
            {"result", std::array{"present", "fetched", "replaced"}.at(result)}};
  }

  void run() const {
    const std::filesystem::path folder = config_with_installed_folders(options).params_dir;
    Gateways gateways(gateway_list);
    const std::vector<Wanted> files = wanted();
    if (!json) fmt::print("The parameter folder is {}\n", folder.string());
    std::fflush(stdout);
    Report report = Report::array();
    for (const Wanted& file : files) report.push_back(fetch_one(file, folder, gateways));
    if (json) return print_json(report);
    fmt::print("The files in {} have their published digests.\n", folder.string());
  }
};

}  // namespace

void add_fetch(Command params) {
  params.add<Fetch>("fetch", "Download the official parameter files, and check their digests");
}

}  // namespace grotto::cli
