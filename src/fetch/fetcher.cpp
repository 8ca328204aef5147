#include "fetch/fetcher.h"

#include <fmt/ranges.h>

#include "base/error.h"
#include "base/os/file_access.h"
#include "fetch/drafts.h"
#include "fetch/folder_lock.h"

namespace grotto::fetch {

namespace fs = std::filesystem;

fs::path Fetcher::complete_from_any_gateway(const PublishedFile& file, Drafts& drafts) const {
  std::vector<std::string> failures;
  std::string fix =
      "run the command again, which goes on where this one stopped, or name another gateway with "
      "--gateways or IPFS_GATEWAY";
  for (size_t i = 0; i < gateways.urls().size(); ++i) {
    if (i > 0) on_next_gateway(failures.back());
    const std::string url = gateways.urls()[i] + file.cid;
    try {
      fs::path sound = drafts.complete_from(url);
      gateways.prefer(i);
      return sound;
    } catch (const Error& error) {
      failures.push_back(fmt::format("{}: {}", url, error.reason()));
      if (!error.fix().empty()) fix = error.fix();
    }
  }
  throw Error(Cause::host, "cannot fetch {}: {}", file.name, fmt::join(failures, "; "))
      .with_fix(fix);
}

Fetcher::Result Fetcher::fetch(const PublishedFile& file) const {
  const fs::path path = folder / file.name;
  const auto last_change = [&] {
    std::error_code absent;
    return fs::last_write_time(path, absent);
  };
  const auto change_before_check = last_change();
  if (has_digest(file, path, checking)) return Result::present;

  const FolderLock lock(folder, on_wait);
  if (last_change() != change_before_check && has_digest(file, path, checking))
    return Result::present;
  Drafts drafts(folder, file, checking, downloading);
  const fs::path sound = complete_from_any_gateway(file, drafts);
  const bool replaces = sound != path && is_file_present(path);
  drafts.publish(sound);
  return replaces ? Result::replaced : Result::fetched;
}

}  // namespace grotto::fetch
