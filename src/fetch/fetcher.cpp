#include "fetch/fetcher.h"

#include "base/error.h"
#include "base/file_access.h"
#include "fetch/download.h"
#include "fetch/folder_lock.h"

namespace grotto::fetch {

namespace fs = std::filesystem;

std::string Fetcher::default_gateway() {
  const char* given = std::getenv("IPFS_GATEWAY");
  if (given == nullptr || *given == '\0') return "https://proofs.filecoin.io/ipfs/";
  const std::string url = given;
  return url.ends_with('/') || url.ends_with('=') ? url : url + '/';
}

// A file that cannot be read may be sound, so that failure throws and nothing is replaced.
bool Fetcher::has_digest(const PublishedFile& file, const fs::path& path) const {
  return is_file_present(path) &&
         in_context(path.string(), [&] { return digest_of_file(path, checking); }) == file.digest;
}

void Fetcher::download_checked(const PublishedFile& file, const fs::path& part) const {
  const std::string url = gateway + file.cid;
  // What an earlier run left may be the damaged part, so that case has a second try.
  for (int tries = is_file_present(part) ? 2 : 1; tries > 0; --tries) {
    download(url, part, downloading);
    if (has_digest(file, part)) return;
    fs::remove(part);
  }
  throw Error(Cause::host, "{}: what it sent does not have the digest of {}, and was discarded",
              url, file.name)
      .with_fix("name another gateway in IPFS_GATEWAY");
}

Fetcher::Result Fetcher::fetch(const PublishedFile& file) const {
  const fs::path path = folder / file.name;
  const auto last_change = [&] {
    std::error_code absent;
    return fs::last_write_time(path, absent);
  };
  const auto change_before_check = last_change();
  if (has_digest(file, path)) return Result::present;

  const FolderLock lock(folder, on_wait);
  if (last_change() != change_before_check && has_digest(file, path)) return Result::present;
  const fs::path part = folder / (file.name + ".part");
  download_checked(file, part);
  const bool replaces = is_file_present(path);
  fs::rename(part, path);
  return replaces ? Result::replaced : Result::fetched;
}

}  // namespace grotto::fetch
