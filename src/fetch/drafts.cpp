#include "fetch/drafts.h"

#include <unistd.h>

#include <map>

#include "base/error.h"
#include "base/os/file_access.h"
#include "fetch/download.h"

namespace grotto::fetch {
namespace {

// Anything so short may well be an error page, and costs nothing to download again.
constexpr uint64_t kLongestErrorPage = 64 * kKiB;

// Zero for a link too, since nothing is written through one.
uint64_t bytes_in(const std::filesystem::path& path) {
  return std::filesystem::is_regular_file(std::filesystem::symlink_status(path))
             ? std::filesystem::file_size(path)
             : 0;
}

// One stray error page must not have the whole file begun again, so a short reply is asked for
// twice. A failure leaves no empty file behind.
Download extend(const std::filesystem::path& draft, const std::string& url,
                const Progress& progress) {
  try {
    const Download first = download(url, draft, progress);
    return first.end == Download::End::shorter_file ? download(url, draft, progress) : first;
  } catch (const Error&) {
    if (!std::filesystem::is_symlink(draft) && bytes_in(draft) == 0) unlink(draft.c_str());
    throw;
  }
}

}  // namespace

bool has_digest(const PublishedFile& file, const std::filesystem::path& path,
                const Progress& progress) {
  return is_file_present(path) &&
         in_context(path.string(), [&] { return digest_of_file(path, progress); }) == file.digest;
}

Drafts::Drafts(const std::filesystem::path& folder, const PublishedFile& file,
               const Progress& checking, const Progress& downloading)
    : file_(file),
      checking_(checking),
      downloading_(downloading),
      named_(folder / file.name),
      part_(folder / (file.name + ".part")),
      spare_(folder / (file.name + ".2.part")),
      size_found_wrong_(bytes_in(named_)) {}

std::filesystem::path Drafts::complete_from(const std::string& url) {
  using enum Download::End;
  std::map<std::filesystem::path, uint64_t> sizes_to_keep;
  for (const std::filesystem::path& draft : in_order()) {
    const bool is_fresh = bytes_in(draft) == 0;
    const auto [end, size_before] = extend(draft, url, downloading_);
    if ((end == complete || end == maybe_cut) && is_sound(draft)) return draft;

    // A reply that may have been cut is kept, since another gateway may have the rest.
    sizes_to_keep[draft] = end == complete ? size_before : bytes_in(draft);
    if (is_fresh) {
      if (sizes_to_keep[draft] <= kLongestErrorPage) std::filesystem::remove(draft);
      break;
    }
    // The spare has no successor, so it makes way for one, unless the reply cannot be the file.
    if (draft == spare_ && end != shorter_file) std::filesystem::remove(draft);
  }
  // The gateway is at fault, so the replies that led to a wrong digest are taken back.
  for (const auto& [draft, size] : sizes_to_keep) {
    if (bytes_in(draft) > size) std::filesystem::resize_file(draft, size);
  }
  throw Error(Cause::host, "what it sent does not have the digest of the file");
}

void Drafts::publish(const std::filesystem::path& sound) const {
  std::filesystem::rename(sound, named_);
  std::filesystem::remove(part_);
  std::filesystem::remove(spare_);
}

// Of NAME and NAME.part, the one that lacks less comes first. The spare is listed twice, so that it
// is begun afresh if what it held proves wrong.
std::vector<std::filesystem::path> Drafts::in_order() const {
  std::vector drafts{part_, spare_, spare_};
  if (bytes_in(named_) > kLongestErrorPage && eaccess(named_.c_str(), W_OK) == 0)
    drafts.insert(drafts.begin() + (bytes_in(named_) > bytes_in(part_) ? 0 : 1), named_);
  return drafts;
}

bool Drafts::is_sound(const std::filesystem::path& draft) const {
  return (draft != named_ || bytes_in(draft) != size_found_wrong_) &&
         has_digest(file_, draft, checking_);
}

}  // namespace grotto::fetch
